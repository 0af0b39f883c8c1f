//! Rolls. A source of one value is a draw from its table, and a source of a list is a draw for each item.
//! What is left of a deck is the draws that have not been dealt yet, so a pile is never listed either.

use super::history::History;
use super::lists::{Disorder, Item, List};
use super::{Term, Tracer};
use crate::chance::chooser::{Grain, Request};
use crate::chance::odds::Odds;
use crate::chance::pattern::{Patterns, START};
use crate::chance::pool::Pool;
use crate::chance::source::Source;
use crate::experiment::exact::cells::{BROKE, Cell, GOING, Shape};
use crate::experiment::exact::gates::{Bounds, Operation, Urn, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Carried, Identity, Subproblem};
use crate::experiment::exact::{Solving, Stop, Strategy, unfit};
use crate::experiment::replay::{Attempt, Choice, attempt};
use crate::ir::tree::{Expr, Op};
use crate::library::Fold;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value, coins};
use dashu_int::UBig;
use std::rc::Rc;

const LONGEST_RAGGED: i64 = 300;

impl<'a> Tracer<'_, '_, 'a> {
    pub(super) fn roll(&mut self, op: &Op, site: &'a Expr, mut args: Vec<Term>) -> Solving<Term> {
        let builtin = if let Op::Builtin(builtin) = op { Some(*builtin) } else { None };
        let fold = builtin.and_then(|builtin| builtin.fold);
        // Without lists, a loop that goes round by round merges as much as the floor would.
        self.engine.turn.noticed.add_if(Strategy::Floor, matches!(fold, Some(Fold::Rolls | Fold::Draw)));
        if let (Some(Fold::Choose | Fold::Draw), Some(Term::List(list))) = (fold, args.first().cloned()) {
            if let Some(dealt) = self.dealt_from_pile(&list, fold == Some(Fold::Choose), args.get(1), site)? {
                return Ok(dealt);
            } else if list.shape != Shape::Map {
                args[0] = self.gathered_whole(&list, None)?.into();
            }
        }
        if let (Some(builtin), None) = (builtin, fold) {
            return self.apart(Subproblem::Replay(Identity(site), builtin), &args, true, site).map(Term::from);
        }
        if matches!(fold, Some(Fold::Rolls | Fold::Flips))
            && let Some(list) = self.ragged(op, site, &args)?
        {
            return Ok(list);
        }
        // A list is best made with its length and its odds known.
        for (position, arg) in args
            .iter_mut()
            .enumerate()
            .filter(|_| fold.is_some_and(|fold| !matches!(fold, Fold::Choose | Fold::Source | Fold::Tries)))
        {
            let code = site.args.get(position).unwrap_or(site);
            match arg {
                Term::Closure(function, captures) => {
                    let known = captures.iter().zip(&code.args).map(|(capture, code)| self.split(capture, 100, code));
                    *arg = Term::Closure(*function, known.collect::<Solving<_>>()?);
                }
                _ => *arg = self.split(arg, 1_000, code)?,
            }
        }
        match (fold, &args[..]) {
            (Some(Fold::Rolls), [count, function]) if let Some(count) = self.cell(count).and_then(Cell::as_count) => {
                let items = self.repeated(function, count, site)?;
                return self.list(Shape::List, items);
            }
            (Some(Fold::Rolls), [_, function])
                if self.value(function).is_some()
                    && self.choice(|this| Ok(this.engine.endless.has_residuals.into()))? == Cell::TRUE
                    && self.engine.views(Carried::Outcome(site.span)).is_some() =>
            {
                let (key, empty) = (Carried::Outcome(site.span), self.literal(Value::list(Vec::new())?));
                args.extend(self.views(&empty, key, Shape::List)?.into_iter().map(Term::from));
                let outcome = self.apart(Subproblem::Rolls(Identity(site)), &args, true, site)?;
                let views = (2..args.len()).map(|part| self.gate(Operation::Part(part as u32), &[outcome]));
                return Ok(History::of(key, Shape::List, views.collect::<Solving<_>>()?));
            }
            (Some(Fold::Fill), [grid, function])
                if let Some((shape, mut squares)) = self
                    .laid_out(grid)?
                    .filter(|(_, squares)| squares.iter().all(|square| self.kind(square).is_some())) =>
            {
                let hidden: Vec<&mut Term> =
                    squares.iter_mut().filter(|square| self.kind(square) == Some(Kind::Hidden)).collect();
                let fresh = self.repeated(function, hidden.len(), site)?;
                hidden.into_iter().zip(fresh).for_each(|(square, value)| *square = value);
                return self.list(if shape.is_run() { Shape::List } else { shape }, squares);
            }
            _ => {}
        }
        let Some(mut values) = args.iter().map(|arg| self.value(arg)).collect::<Option<Vec<_>>>() else {
            let may_reject = matches!(fold, Some(Fold::Rolls | Fold::Fill));
            return self.apart(Subproblem::Apply(Identity(site), builtin), &args, may_reject, site).map(Term::from);
        };
        let template = self.engine.operations.template(op, site, args.len());
        let template = self.engine.operations[template].clone();
        let attempt =
            attempt(self.engine.walker, Grain::Call, &[], |walker| walker.eval_in(&mut values, &template.code));
        match self.reached(attempt, site.span)? {
            Attempt::Needs(Choice { request: Request::Source(source), .. }) => self.source(source, site),
            Attempt::Ended(Some(value)) => Ok(self.literal(value)),
            _ => Err(unfit()),
        }
    }

    /// As many rolls as there can be, of which each is there if the count reaches it.
    fn ragged(&mut self, op: &Op, site: &'a Expr, args: &[Term]) -> Solving<Option<Term>> {
        let Some((count, Some((0.., most @ ..=LONGEST_RAGGED)))) = self
            .wire(&args[0])
            .filter(|&count| self.circuit.cell(count).is_none())
            .map(|count| (count, self.circuit[count].bounds.range))
        else {
            return Ok(None);
        };
        if !self.engine.takes(Strategy::Ragged) {
            return Ok(None);
        }
        let (longest, effects) = (self.count(most as usize).into(), self.checks.len() + self.jumps.len());
        let all = self.roll(op, site, [&[longest], &args[1..]].concat());
        // A roll that the script may not make must neither fail nor reject.
        let all = match all {
            Err(Stop::Fault(fault)) if !self.engine.cells.is_doubt(fault) => None,
            Err(Stop::Dead) => None,
            all => self.laid_out(&all?)?.filter(|_| self.checks.len() + self.jumps.len() == effects),
        };
        let (shape, values) = all.ok_or_else(unfit)?;
        let (mut items, once) = (Vec::new(), self.count(1));
        for (before, value) in values.into_iter().enumerate() {
            let before = self.count(before);
            let is_there = self.gate(Operation::Compare(Comparison::Greater), &[count, before])?;
            items.push(Item { times: self.times_if(is_there, once)?, value });
        }
        self.finished(List::new(shape, items)).map(Some)
    }

    /// What the walker asked for in a replay.
    pub(in super::super) fn requested(&mut self, request: &Request, site: &'a Expr) -> Solving<Term> {
        match request.clone() {
            Request::Source(source) => self.source(source, site),
            Request::Call(function, args) => {
                let (function, args) =
                    (self.literal(function), args.iter().map(|arg| self.literal(arg.clone())).collect());
                self.call(&function, args, site)
            }
            Request::Repeat(function, count) => {
                let function = self.literal(function);
                self.repeated(&function, count, site).and_then(|items| self.list(Shape::List, items))
            }
        }
    }

    fn repeated(&mut self, function: &Term, count: usize, site: &'a Expr) -> Solving<Vec<Term>> {
        self.engine.effort().room(count, 0, 8)?;
        let (first, trail) = (self.circuit.gates.len(), self.trail.clone());
        // One try shows whether it gives a single value. If so, every item comes from the same table.
        if count > 1 {
            let (path, jumps, checks, lacking) =
                (self.path, self.jumps.len(), self.checks.len(), self.circuit.lacking.len());
            let was_tentative = std::mem::replace(&mut self.is_tentative, true);
            let tried = self.call(function, Vec::new(), site);
            self.is_tentative = was_tentative;
            tried?;
            (self.path, self.trail) = (path, trail);
            self.jumps.truncate(jumps);
            self.checks.truncate(checks);
            self.circuit.lacking.truncate(lacking);
        }
        let item = |rank: usize| {
            let start = self.circuit.gates.len().max(first);
            let item = self.call(function, Vec::new(), site)?;
            for gate in self.circuit.gates[start..].iter_mut().filter(|_| matches!(item, Term::Wire(_))) {
                gate.origin = Some(site.span);
                if let Operation::Draw { rank: own, .. } = &mut gate.operation {
                    *own = rank as u32;
                }
            }
            Ok(item)
        };
        (0..count).map(item).collect()
    }

    /// `source` is the subproblem whose table this is, if its faces might be mere labels.
    pub(super) fn draw(&mut self, urn: &Rc<Urn>, source: Option<u32>, site: &Expr) -> Wire {
        let bounds = self.engine.lookups.bounds(urn.faces);
        let is_plain = bounds.range.is_some() || matches!(bounds.kind, Some(Kind::Text | Kind::Card));
        let could_be_labels = source
            .filter(|&source| is_plain && urn.is_uniform && !self.engine.refinements.has(Refinement::Faces(source)));
        self.engine.lookups.of_labels.extend(could_be_labels.zip(Some(urn.faces)));
        let labels = could_be_labels.filter(|_| self.engine.plan.has(Strategy::Labels));
        let known = self
            .circuit
            .urns
            .iter()
            .position(|other| if labels.is_some() { other.labels == labels } else { Rc::ptr_eq(other, urn) });
        let number = known.unwrap_or_else(|| {
            self.circuit.urns.push(if labels.is_some() {
                Rc::new(Urn { labels, ..(**urn).clone() })
            } else {
                urn.clone()
            });
            self.circuit.urns.len() - 1
        });
        self.circuit.lacking.extend(urn.explored.clone());
        let draw = self.new_draw(number as u32, 0, site);
        if labels.is_none() {
            return self.lookup(draw, urn.faces);
        }
        self.circuit.gates[draw.0 as usize].bounds = Bounds { kind: bounds.kind, variety: 5.0, ..Bounds::UNKNOWN };
        draw
    }

    fn new_draw(&mut self, urn: u32, rank: usize, site: &Expr) -> Wire {
        let bounds = Bounds::between(0, self.circuit.urns[urn as usize].weights.len() as i64 - 1);
        let draw = self.circuit.push(Operation::Draw { urn, rank: rank as u32 }, &[], bounds, false);
        self.circuit.gates[draw.0 as usize].origin = Some(site.span);
        draw
    }

    fn source(&mut self, source: Source, site: &'a Expr) -> Solving<Term> {
        match source {
            Source::Flips(count, heads) => {
                self.engine.effort().room(count, 0, 8)?;
                let flip = |rank: usize| {
                    let flip = self.apart(Subproblem::Source(Source::Coin(heads.clone())), &[], false, site)?;
                    if let Some((draw, _)) = self.circuit.leaf(flip)
                        && let Operation::Draw { rank: own, .. } = &mut self.circuit.gates[draw.0 as usize].operation
                    {
                        *own = rank as u32;
                    }
                    Ok(flip.into())
                };
                let flips = (0..count).map(flip).collect::<Solving<_>>()?;
                self.list(Shape::Coins, flips)
            }
            Source::Draw(_, 0) => self.list(Shape::List, Vec::new()),
            Source::Draw(from, count) => {
                let urn = self.new_pile(from)?;
                let items = self.pile_items(urn, 0..count, site);
                self.piles.entry(urn).and_modify(|pile| pile.1 = count);
                self.list(Shape::List, items)
            }
            Source::FlipUntil(patterns) => self.flip_until(patterns, site),
            Source::Dice(pool)
                if self.engine.endless.horizon.is_some()
                    && let Some(total) = self.exploding(&pool, site)? =>
            {
                Ok(total.into())
            }
            source => self.apart(Subproblem::Source(source), &[], false, site).map(Term::from),
        }
    }

    /// Dice that explode and are all kept are a sum of single dice, each of which is a loop.
    fn exploding(&mut self, pool: &Pool, site: &'a Expr) -> Solving<Option<Wire>> {
        if !pool.modifiers.iter().any(|(modifier, _)| modifier.explodes())
            || pool.count == 1
            || pool.count > 3_000
            || pool.modifiers.iter().any(|(modifier, _)| modifier.selects())
        {
            return Ok(None);
        }
        let one =
            Source::Dice(Box::new(Pool { count: 1, faces: pool.faces.clone(), modifiers: pool.modifiers.clone() }));
        let mut total = self.count(0);
        for _ in 0..pool.count {
            let die = self.apart(Subproblem::Source(one.clone()), &[], false, site)?;
            total = self.checked(Operation::Binary(Operator::Add), &[total, die], site.span)?;
        }
        Ok(Some(total))
    }

    fn new_pile(&mut self, from: Value) -> Solving<u32> {
        let list = self.engine.cells.of(from.clone());
        let urn = match self.engine.hints.piles.get(&list) {
            Some(urn) => urn.clone(),
            None => {
                let items = from.sequence()?;
                self.engine
                    .effort()
                    .room(items.len(), 0, 8)
                    .and_then(|()| self.engine.effort().products(items.len(), 0, 0))?;
                let counts = Odds::from_weights(items.iter().map(|item| (self.engine.cells.of(item), UBig::ONE)));
                let urn = self.engine.urn(&counts, false, Some(list));
                self.engine.hints.piles.entry(list).or_insert(urn).clone()
            }
        };
        self.circuit.urns.push(urn);
        self.piles.insert(self.circuit.urns.len() as u32 - 1, (Vec::new(), 0));
        Ok(self.circuit.urns.len() as u32 - 1)
    }

    fn pile_items(&mut self, urn: u32, positions: std::ops::Range<usize>, site: &Expr) -> Vec<Term> {
        let mut draws = self.piles.get_mut(&urn).map(|pile| std::mem::take(&mut pile.0)).unwrap_or_default();
        while draws.len() < positions.end {
            draws.push(self.new_draw(urn, draws.len(), site));
        }
        let faces = self.circuit.urns[urn as usize].faces;
        let items = draws[positions].iter().map(|&draw| self.lookup(draw, faces).into()).collect();
        self.piles.entry(urn).or_default().0 = draws;
        items
    }

    /// Nothing has seen the order of a pile, so its top items are as good as random ones. That holds only once.
    fn dealt_from_pile(
        &mut self,
        list: &List,
        is_one: bool,
        count: Option<&Term>,
        site: &'a Expr,
    ) -> Solving<Option<Term>> {
        let Some((urn, from)) = list.pile.filter(|(urn, from)| self.piles[urn].1 == *from) else { return Ok(None) };
        let count = match count {
            Some(count) => self.split(count, 100, site).map(|count| self.cell(&count).and_then(Cell::as_count))?,
            None => Some(if is_one { 1 } else { list.items.len() }),
        };
        let Some(count) = count.filter(|&count| count <= list.items.len()) else { return Ok(None) };
        self.piles.entry(urn).and_modify(|pile| pile.1 += count);
        let mut items = self.pile_items(urn, from..from + count, site);
        if is_one { Ok(items.pop()) } else { self.list(Shape::List, items).map(Some) }
    }

    /// `without(list, removed)`, if the list is an urn or its pile, and what is removed was drawn from it.
    pub(super) fn rest_of_urn(
        &mut self,
        whole: &Term,
        list: &List,
        removed: &List,
        site: &Expr,
    ) -> Solving<Option<List>> {
        let once = self.count(1);
        let drawn = |item: &Item| {
            let (draw, table) =
                self.circuit.leaf(if let Term::Wire(wire) = item.value { wire } else { return None })?;
            let Operation::Draw { urn, .. } = self.circuit[draw].operation else { return None };
            (item.times == once && self.circuit.urns[urn as usize].faces == table).then_some((urn, draw))
        };
        let Some(drawn) = removed.items.iter().map(drawn).collect::<Option<Vec<_>>>().filter(|drawn| !drawn.is_empty())
        else {
            return Ok(None);
        };
        let (mut urn, source) = (drawn[0].0, self.circuit.urns[drawn[0].0 as usize].clone());
        let from = match list.pile {
            Some((own, from)) if own == urn => from,
            _ if source.list.is_some() && source.list == self.cell(whole) && source.labels.is_none() => 0,
            _ => return Ok(None),
        };
        // One item that was chosen from a list might as well have been the first draw from it.
        if let (&[(_, draw)], true, Some(items)) = (&drawn[..], source.replaces, self.value(whole)) {
            urn = self.new_pile(items)?;
            self.circuit.gates[draw.0 as usize].operation = Operation::Draw { urn, rank: 0 };
            self.piles.insert(urn, (vec![draw], 1));
        }
        let Some((draws, dealt)) = self.piles.get(&urn) else { return Ok(None) };
        let mut positions: Vec<Option<usize>> = drawn
            .iter()
            .map(|(_, draw)| draws.iter().position(|other| other == draw).filter(|&at| at >= from))
            .collect();
        positions.sort_unstable();
        let faces = self.engine.lookups.bounds(source.faces);
        if positions[0].is_none()
            || positions.array_windows().any(|[a, b]| a == b)
            || !self.engine.are_distinct(source.faces)
            || faces.kind.is_none()
        {
            return Ok(None);
        }
        let pile = (from + positions.len() == *dealt).then_some((urn, *dealt));
        let size = usize::try_from(&self.circuit.urns[urn as usize].denominator).unwrap_or(0);
        let left = self
            .pile_items(urn, from..size, site)
            .into_iter()
            .zip(from..)
            .filter(|(_, at)| positions.binary_search(&Some(*at)).is_err());
        let items = left.map(|(value, _)| Item { times: once, value }).collect();
        Ok(Some(List { disorder: Some(Disorder::At(site.span)), pile, ..List::new(Shape::List, items) }))
    }

    fn flip_until(&mut self, patterns: Patterns, site: &'a Expr) -> Solving<Term> {
        let (key, empty) = (Carried::Outcome(site.span), self.literal(Value::Coins(START)));
        let is_whole = self.engine.views(key).is_none();
        let mut inputs = vec![empty.clone()];
        inputs.extend(if is_whole {
            vec![empty]
        } else {
            self.views(&empty, key, Shape::Coins)?.into_iter().map(Term::from).collect()
        });
        let outcome = self.apart(Subproblem::Flips(Identity(site), patterns), &inputs, false, site)?;
        let views = (2..=inputs.len())
            .map(|part| self.gate(Operation::Part(part as u32), &[outcome]))
            .collect::<Solving<Vec<_>>>()?;
        Ok(flips_so_far(key, is_whole, views))
    }

    /// One more item for `rolls`. Its state is a tag, a part without use, and the views of the list.
    pub(in super::super) fn lone_roll(&mut self, function: Cell, site: &'a Expr, state: &[Cell]) -> Solving<Term> {
        let (function, state) =
            (self.constant(function).into(), Vec::from_iter(state.iter().map(|&cell| self.constant(cell))));
        let item = self.call(&function, Vec::new(), site).and_then(|item| self.list(Shape::List, vec![item]))?;
        let longer =
            self.joined(vec![History::of(Carried::Outcome(site.span), Shape::List, state[2..].into()), item], site)?;
        let views = self.views(&longer, Carried::Outcome(site.span), Shape::List)?;
        self.gate(Operation::Tuple, &[&state[..2], &views].concat()).map(Term::from)
    }

    /// One more try for a total, which is the last part of the state.
    pub(in super::super) fn lone_try(
        &mut self,
        op: &Op,
        site: &'a Expr,
        more: &[Cell],
        state: &[Cell],
    ) -> Solving<Term> {
        let args = [Cell::count(1)].iter().chain(more).map(|&cell| self.constant(cell).into()).collect();
        let [tag, unused, total] = [0, 1, 2].map(|part| self.constant(state[part]).into());
        let one = self.apply(op, site, args)?;
        let total = self.primitive(Operation::Binary(Operator::Add), site, &[total, one])?;
        self.primitive(Operation::Tuple, site, &[tag, unused, total])
    }

    /// One flip of `flip_until`. Its state is a tag, the progress towards a pattern, and the flips or their views.
    pub(in super::super) fn lone_flip(&mut self, patterns: &Patterns, site: &'a Expr, state: &[Cell]) -> Solving<Term> {
        let (key, mut cases) = (Carried::Outcome(site.span), Vec::new());
        let Some(Value::Coins(progress)) = self.engine.cells.value(state[1]) else {
            unreachable!("progress is some flips")
        };
        let flip = self.apart(Subproblem::Source(Source::Coin(None)), &[], false, site)?;
        let (is_whole, views) =
            (self.engine.views(key).is_none(), state[2..].iter().map(|&cell| self.constant(cell)).collect());
        let so_far = flips_so_far(key, is_whole, views);
        for is_tails in [false, true] {
            let face = self.engine.cells.of(coins::one(is_tails));
            let (is_it, face) = (self.gate(Operation::Is(face), &[flip])?, self.constant(face));
            let longer = self.joined(vec![so_far.clone(), face.into()], site)?;
            let is_over = patterns.winner(progress << 1 | is_tails as u64).is_some();
            let mut parts = vec![self.constant(if is_over { BROKE } else { GOING }).into()];
            parts.push(self.literal(Value::Coins(if is_over { START } else { patterns.advance(progress, is_tails) })));
            parts.extend(if let Term::History(history) = &longer {
                history.views.iter().map(|&view| view.into()).collect()
            } else {
                vec![longer]
            });
            cases.push((is_it, self.primitive(Operation::Tuple, site, &parts)?));
        }
        self.merge(cases)
    }
}

fn flips_so_far(key: Carried, is_whole: bool, views: Vec<Wire>) -> Term {
    if is_whole { views[0].into() } else { History::of(key, Shape::Coins, views) }
}
