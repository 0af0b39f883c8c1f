//! Given what is needed of an expression's value, works out what is needed of the variables that it reads.
//! Anything without a rule here needs its arguments whole, which is always safe.

use super::liveness::{Analysis, Needs};
use super::lower::{builtin, literal};
use super::need::{LEN, Need, Seeking, Stage, Summary, View};
use crate::eval::Binding;
use crate::ir::tree::{Expr, Function, FunctionId, Op, Slot};
use crate::library::{self, Nature};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use std::rc::Rc;

/// Substituting into a probe again and again must come to an end.
const LARGEST_PROBE: usize = 60;

/// The expression with each slot that it reads replaced. `None` if one has no replacement.
pub fn substituted(expr: &Expr, replacement: &dyn Fn(Slot) -> Option<Expr>) -> Option<Rc<Expr>> {
    fn replace(expr: &Expr, replacement: &dyn Fn(Slot) -> Option<Expr>) -> Option<Expr> {
        if let Op::Local(slot) = expr.op {
            return replacement(slot);
        }
        let args: Vec<Expr> = expr.args.iter().map(|arg| replace(arg, replacement)).collect::<Option<_>>()?;
        Some(Expr::new(expr.op.clone(), args, expr.span))
    }
    replace(expr, replacement).filter(|probe| probe.nodes().nth(LARGEST_PROBE).is_none()).map(Rc::new)
}

/// Without its spans, so that two mentions of the same thing make one view.
pub fn probe(expr: &Expr) -> Rc<Expr> {
    fn unplaced(expr: &Expr) -> Expr {
        Expr::new(expr.op.clone(), expr.args.iter().map(unplaced), Default::default())
    }
    Rc::new(unplaced(expr))
}

fn number(count: i64) -> Rc<Expr> {
    Rc::new(literal(Value::Int(count), Default::default()))
}

/// The need of a sequence whose first `count` items are needed as `need` says.
fn of_start(need: &Need, count: Rc<Expr>) -> Need {
    let views = need.views().into_iter().chain((need.views().is_empty()).then(|| LEN.into()));
    Need::of(views.map(|view| View { start: Some(count.clone()), ..view.of_all_items() }))
}

fn searched(stage: Stage, target: &Expr, summary: Summary<Rc<Expr>>, seeking: Seeking) -> Need {
    Need::of([View { seeking, ..View::from(summary).behind(stage, probe(target)) }])
}

impl Analysis<'_, '_> {
    /// Records that `expr` is evaluated, and that its value is needed as `need` says.
    pub(super) fn read(&mut self, expr: &Expr, need: &Need, needs: &mut Needs) {
        let need = &need.alive();
        let wanted: Vec<Need> = match (&expr.op, &*expr.args) {
            (Op::Local(slot), _) => return needs[*slot].include(need),
            (Op::Binary(Operator::Add), _) => vec![need.of_first_part(), need.of_part()],
            (Op::If, _) => vec![Need::Whole, need.clone(), need.clone()],
            (Op::Block, [earlier @ .., _]) => earlier.iter().map(|_| Need::Dead).chain([need.clone()]).collect(),
            (Op::Compare(Comparison::In | Comparison::NotIn), [item, _]) if self.can_probe(item) => {
                vec![Need::Whole, searched(Stage::Equals, item, Summary::Max, Seeking::RunFromStart)]
            }
            (Op::Index, [_, Expr { op: Op::Literal(Value::Int(back @ -1_000..0)), .. }]) => {
                vec![Need::of([Summary::Last(number(-back))])]
            }
            (Op::Index, [_, position]) if self.can_probe(position) => vec![of_start(&Need::Whole, probe(position))],
            (Op::Slice, [_, Expr { op: Op::Literal(Value::Int(first @ 1..)), .. }, last]) if self.can_probe(last) => {
                vec![of_start(if *first == 1 { need } else { &Need::Whole }, probe(last))]
            }
            (Op::Builtin(builtin), [items, test])
                if builtin.nature == Nature::Calls
                    && let Some(searched) = self.searched_for_each(items, test) =>
            {
                let among =
                    View { seeking: Seeking::RunAnyhow, ..View::from(Summary::Set).behind(Stage::Among, probe(items)) };
                self.read(searched, &Need::of([among]), needs);
                return self.read(items, &Need::Whole, needs);
            }
            (Op::Builtin(builtin), args) if args.iter().skip(1).all(|arg| self.can_probe(arg)) => {
                self.of_builtin(builtin.name(), args, need)
            }
            (Op::Closure(function), captures) => self.of_call(*function, &[], captures, &Need::Whole),
            (Op::Call, [callee, arguments @ ..]) => match self.known_function(callee) {
                Some(function) => {
                    [Need::Whole].into_iter().chain(self.of_call(function, arguments, &[], need)).collect()
                }
                None => Vec::new(),
            },
            _ => Vec::new(),
        };
        for (index, arg) in expr.args.iter().enumerate() {
            self.read(arg, wanted.get(index).unwrap_or(&Need::Whole), needs);
        }
    }

    /// Whether evaluating it early, and again, changes nothing.
    pub(super) fn can_probe(&self, expr: &Expr) -> bool {
        expr.nodes().nth(LARGEST_PROBE).is_none()
            && !expr.nodes().any(Expr::writes_or_jumps)
            && self.program.effects(expr) == Default::default()
    }

    fn behind(&self, need: &Need, stage: Stage, function: &Expr) -> Need {
        // The function is called on every item, read or not, and any of those calls may reject the run.
        let sees_every_call = need.views().is_empty() || self.program.effects_of_calling(function).rejects;
        let views = need.views().into_iter().chain(sees_every_call.then(|| LEN.into()));
        Need::of(views.map(|view| view.behind(stage, probe(function))))
    }

    /// The `drawn` of `count(ticket, n => n in drawn)`, of which only the numbers on the ticket matter.
    fn searched_for_each<'e>(&self, items: &Expr, test: &'e Expr) -> Option<&'e Expr> {
        let (&Op::Closure(id), [searched]) = (&test.op, &*test.args) else { return None };
        let Function { body, captures, parameters, .. } = &self.program.functions[id];
        let is_search = matches!(body.op, Op::Compare(Comparison::In | Comparison::NotIn))
            && (*parameters, &body.args[0].op, &body.args[1].op) == (1, &Op::Local(0), &Op::Local(captures[0]));
        (is_search && self.can_probe(items)).then_some(searched)
    }

    /// What a view of `runs(xs)` needs of `xs`, where that is less than everything.
    fn of_runs(&self, view: &View<Rc<Expr>>) -> Option<Summary<Rc<Expr>>> {
        let is_len = |function: &Expr| match (&function.op, function.function()) {
            (&Op::Literal(Value::Builtin(number)), _) => library::numbered(number).name() == "len",
            (_, Some(id)) => {
                let Function { body, parameters, .. } = &self.program.functions[id];
                *parameters == 1 && body.builtin_name() == Some("len") && body.args[0].op == Op::Local(0)
            }
            _ => false,
        };
        match (&view.start, &view.stages[..], &view.summary) {
            (None, [], Summary::Len { .. }) => Some(Summary::RunCount),
            (None, [(Stage::Map, function)], Summary::Max) if is_len(function) => Some(Summary::LongestRun),
            _ => None,
        }
    }

    fn known_function(&self, callee: &Expr) -> Option<FunctionId> {
        let Op::Global(global) = callee.op else { return None };
        if let Binding::Value(Value::Function(function)) = self.globals[global] {
            Some(function as FunctionId)
        } else {
            None
        }
    }

    /// What a function needs of its arguments and then of the values that it copies.
    fn of_call(&mut self, id: FunctionId, arguments: &[Expr], captures: &[Expr], need: &Need) -> Vec<Need> {
        let function = &self.program.functions[id];
        let portable = need.convert(|probe| probe.slots_read().next().is_none().then(|| probe.clone()));
        let fits = arguments.is_empty() || arguments.len() == function.parameters;
        let Some(at_entry) = fits.then(|| self.needs_at_entry(id, portable)).flatten() else { return Vec::new() };
        let given: Vec<(Slot, &Expr)> =
            (0..).zip(arguments).chain(function.captures.iter().copied().zip(captures)).collect();
        let outside = |slot| {
            given.iter().find(|(own, arg)| *own == slot && self.can_probe(arg)).map(|(_, arg)| (*probe(arg)).clone())
        };
        given.iter().map(|(slot, _)| at_entry[*slot].convert(|probe| substituted(probe, &outside))).collect()
    }

    fn of_builtin(&self, name: &str, args: &[Expr], need: &Need) -> Vec<Need> {
        let only = |summary: Summary<Rc<Expr>>| Need::of([summary]);
        let is_all =
            |test: &dyn Fn(&Summary<Rc<Expr>>) -> bool| need.views().iter().all(|view| view.bare().is_some_and(test));
        let is_len = |summary: &Summary<Rc<Expr>>| matches!(summary, Summary::Len { .. });
        let length_of = |run: &Expr| probe(&builtin("len", [run.clone()], run.span));
        let first = match (name, args) {
            ("len", _) => only(LEN),
            ("sum", _) => only(Summary::Sum),
            ("mean", _) => Need::of([Summary::Sum, LEN]),
            ("min", [_]) => only(Summary::Min),
            ("max", [_]) => only(Summary::Max),
            ("count", [_, test]) => searched(Stage::Test, test, Summary::Sum, Seeking::Item),
            // These stop at the first answer, so a `given` in the test makes the order matter.
            ("any" | "all" | "find", [_, test]) if self.program.effects_of_calling(test).rejects => Need::Whole,
            ("any", [_, test]) => searched(Stage::Map, test, Summary::Max, Seeking::Item),
            ("all", [_, test]) => searched(Stage::Map, test, Summary::Min, Seeking::Item),
            ("any" | "all", [_]) => only(Summary::Set),
            ("find", [_, test]) => searched(Stage::Test, test, Summary::FirstTrue, Seeking::RunAnyhow),
            ("highest" | "lowest", [_, count]) => only(Summary::Best {
                count: probe(count),
                is_highest: name == "highest",
                is_summed: *need == only(Summary::Sum),
            }),
            ("unique" | "counts", _) if is_all(&is_len) => only(Summary::Distinct),
            ("unique", _) => only(Summary::Set),
            ("counts", _) if is_all(&|summary| is_len(summary) || *summary == Summary::Values) => only(Summary::Shape),
            ("values", _) if !need.is_ordered() => only(Summary::Values),
            ("sort", [_]) => Need::of(need.views().into_iter().map(of_unsorted)),
            ("reverse", _) if !need.is_ordered() => Need::of(need.views().into_iter().map(View::displaced)),
            ("contains", [_, run]) => only(Summary::Progress(probe(run))),
            ("runs", _) => need
                .views()
                .iter()
                .map(|view| self.of_runs(view))
                .collect::<Option<Vec<_>>>()
                .map_or(Need::Whole, Need::of),
            ("list", _) => need.clone(),
            ("map", [_, function]) => self.behind(need, Stage::Map, function),
            ("filter", [_, test]) => self.behind(need, Stage::Filter, test),
            ("first", [_]) => of_start(&Need::Whole, number(1)),
            ("first", [_, count]) => of_start(need, probe(count)),
            ("starts_with", [_, run]) => of_start(&Need::Whole, length_of(run)),
            ("last", [_]) => only(Summary::Last(number(1))),
            ("last", [_, count]) => only(Summary::Last(probe(count))),
            ("ends_with", [_, run]) => only(Summary::Last(length_of(run))),
            ("without", _) => {
                return vec![
                    if need.is_ordered() { Need::Whole } else { only(Summary::Multiset) },
                    only(Summary::Multiset),
                ];
            }
            (
                "counts" | "product" | "median" | "quantile" | "mode" | "variance" | "sd" | "sample_variance"
                | "sample_sd",
                _,
            )
            | ("choose" | "draw" | "shuffle", _) => only(Summary::Multiset),
            _ => Need::Whole,
        };
        vec![first]
    }
}

/// What a view of a sorted sequence needs of the sequence before sorting.
fn of_unsorted(view: View<Rc<Expr>>) -> View<Rc<Expr>> {
    let is_summed = view.stages.is_empty() && view.summary == Summary::Sum;
    match (&view.start, view.bare()) {
        _ if view.seeking != Seeking::Item => Summary::Multiset.into(),
        (Some(count), _) | (_, Some(Summary::First(count))) => {
            Summary::Best { count: count.clone(), is_highest: false, is_summed }.into()
        }
        (_, Some(Summary::Last(count))) => {
            Summary::Best { count: count.clone(), is_highest: true, is_summed: false }.into()
        }
        _ if view.is_ordered() => Summary::Multiset.into(),
        _ => view,
    }
}
