//! A shuffled list whose order is worked out only as far as it is read, so that the top of a large pile costs as little
//! as that of a small one.
//!
//! A shuffle swaps each place in turn with itself or a later one (Fisher and Yates). To find what ends in one place,
//! those swaps are undone from that place back to the first.

use super::Value;
use super::sequence::Sequence;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Making the whole order takes about as long as undoing this many swaps for each item.
const STEPS_FOR_EACH_ITEM: usize = 3;

/// The place that each place is swapped with.
pub type Swaps = Box<dyn Fn(usize) -> usize + Send + Sync>;

pub struct Urn {
    from: Value,
    swaps: Swaps,
    /// How many swaps have been undone so far.
    steps: AtomicUsize,
    order: OnceLock<Vec<Value>>,
}

impl Urn {
    pub fn new(from: Value, swaps: Swaps) -> Urn {
        Urn { from, swaps, steps: AtomicUsize::new(0), order: OnceLock::new() }
    }

    pub fn unshuffled(&self) -> Sequence<'_> {
        self.from.as_sequence().unwrap_or(Sequence::Items(&[]))
    }

    pub fn get(&self, place: usize) -> Value {
        let (from, steps) = (self.unshuffled(), self.steps.load(Relaxed) + 1 + place);
        if self.order.get().is_some() || steps > STEPS_FOR_EACH_ITEM * from.len() {
            return self.order()[place].clone();
        }
        self.steps.store(steps, Relaxed);
        let undo = |at, turn| if (self.swaps)(turn) == at { turn } else { at };
        from.get((0..place).rfold((self.swaps)(place), undo))
    }

    #[inline(never)]
    pub fn order(&self) -> &[Value] {
        self.order.get_or_init(|| {
            let mut items = Vec::from_iter(self.unshuffled().iter());
            (0..items.len()).for_each(|place| items.swap(place, (self.swaps)(place)));
            items
        })
    }
}

impl std::fmt::Debug for Urn {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.order().fmt(formatter)
    }
}

#[test]
fn each_place_holds_the_same_item_alone_as_in_the_whole_order() {
    let urn = || {
        let from = Value::list((0..40).map(Value::Int).collect()).unwrap();
        Urn::new(from, Box::new(|place| place + (7 * place + 3) % (40 - place)))
    };
    assert_eq!(Vec::from_iter((0..40).map(|place| urn().get(place))), urn().order());
}
