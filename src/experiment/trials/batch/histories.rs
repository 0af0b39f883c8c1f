//! Sequences that grow at their end. A long text or run of coins is *spelt* as a column for each letter, and whatever
//! reads only the last few items is given only those.

use super::cases::Basic;
use super::columns::Mask;
use super::lanes::{Columns, FALSE, Lanes, Member};
use super::state::Batch;
use crate::value::Kind;
use std::rc::Rc;

/// Among no more different words than this, adding a letter is quicker by a table.
const FEW_WORDS: u64 = 256;

impl Batch<'_, '_> {
    /// `left + right`, if the left is a text or a run of coins that takes many values.
    pub fn spelt_on(&mut self, left: &Lanes, right: &Lanes) -> Option<Lanes> {
        let kind = match left {
            Lanes::Spelt(kind, _) => *kind,
            Lanes::Coded(codes) if codes.low >= FALSE && codes.span() > FEW_WORDS => {
                let kind = self.learned.dictionary.value(codes.get(self.active.first()?)).kind();
                matches!(kind, Kind::Text | Kind::Coins).then_some(kind)?
            }
            _ => return None,
        };
        let (right, left) = (self.letters(right, kind)?, self.letters(left, kind)?);
        self.save(15);
        Some(self.joined(&left, &right)?.into_kind(kind))
    }

    /// As a list, if each active lane holds a sequence of this kind.
    fn letters(&mut self, word: &Lanes, kind: Kind) -> Option<Lanes> {
        if let Lanes::Spelt(own, letters) = word {
            return (*own == kind).then(|| Lanes::List(letters.clone()));
        }
        let length = self.by_walker(Basic::LengthOf(kind), std::slice::from_ref(word));
        match self.counts(&length)? {
            length if (length.low, length.high) == (1, 1) => Some(vec![word.clone().into()].into()),
            _ => self.items(word).map(Lanes::List),
        }
    }

    pub fn blend_spelt(&mut self, mask: &Mask, yes: &Lanes, no: &Lanes) -> Option<Lanes> {
        let ((&Lanes::Spelt(kind, _), _) | (_, &Lanes::Spelt(kind, _))) = (yes, no) else { return None };
        let yes = self.under(mask, |batch| batch.letters(yes, kind))?;
        let no = self.under(&mask.not(), |batch| batch.letters(no, kind))?;
        Some(self.blend_lists(mask, &yes, &no)?.into_kind(kind))
    }

    /// The lanes in which a run that is the same in all of them stands somewhere in a spelt sequence.
    pub fn spells(&mut self, kind: Kind, letters: &Rc<Columns>, run: &Lanes) -> Option<Mask> {
        let run = run.as_same().filter(|run| run.kind() == kind)?.as_sequence().filter(|run| run.len() > 0)?;
        let letters = self.without_holes(&letters.items);
        let mut starts = vec![Mask::Full; (letters.len() + 1).saturating_sub(run.len())];
        for (offset, letter) in run.iter().enumerate().take(letters.len()) {
            let hits = self.matches(&letters[offset..][..starts.len()], &Lanes::Same(letter));
            starts.iter_mut().zip(hits).for_each(|(start, hit)| *start = start.and(&hit));
        }
        Some(starts.iter().fold(Mask::Empty, |found, start| found.or(start)))
    }

    /// The same sequence, without what comes before the last `count` items of every active lane.
    pub fn ending(&mut self, sequence: &Lanes, count: u64) -> Lanes {
        let Some((kind, items)) = sequence.as_ordered() else { return sequence.clone() };
        let (mut kept, mut certain) = (Vec::<Member>::new(), 0);
        for item in items.iter().rev() {
            if certain == count {
                break;
            }
            self.pay_for_columns(!item.present.is_full() as usize);
            let is_certain = self.active.is_within(&item.present);
            kept.push(if is_certain { item.value.clone().into() } else { item.clone() });
            certain += is_certain as u64;
        }
        kept.reverse();
        Lanes::from(kept).into_kind(kind)
    }
}
