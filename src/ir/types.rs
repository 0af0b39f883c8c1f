//! What can be told of a value before the run, from the form of the code alone. Says nothing where it is unsure.

use super::tree::{Expr, Function, FunctionId, Global, Op, Program, Role, Variable};
use crate::library::{self, Returns};
use crate::syntax::ast::{Form, Operator};
use crate::value::sequence::Sequence;
use crate::value::{Kind, Value};
use rustc_hash::FxHashMap;

/// How many functions deep to look, and at how many items of a constant or nodes of a function.
const MOST_DEPTH: usize = 2;
const MOST_ITEMS: usize = 1_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Plain(Kind),
    Real(Real),
    /// The distribution that `trials` gives.
    Simulation,
    Rank,
    Suit,
    /// One character of a text.
    Letter,
    /// So many, if that is known.
    Coins(Option<usize>),
    /// Its items, if they are known to be all of one sort.
    List(Option<Box<Type>>),
}

/// How a real came about, which says how far `==` can be trusted with it. Arithmetic keeps the later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Real {
    /// A square root, which is exact wherever it is whole.
    Root,
    Rounded,
    /// A figure from `trials`.
    Estimate,
    /// From a continuous distribution.
    Drawn,
}

impl Type {
    fn list(item: Option<Type>) -> Type {
        // Nothing asks about deeper levels, and a script could pile up thousands.
        let shallow = |item| if let Type::List(_) = item { Type::List(None) } else { item };
        Type::List(item.map(shallow).map(Box::new))
    }

    pub fn of_value(value: &Value) -> Type {
        let flat = |value: &Value| match value.kind() {
            Kind::List => Type::List(None),
            Kind::Coins => Type::Coins(value.as_coins().map(|coins| coins.len())),
            _ if matches!(value, Value::Real(_)) => Type::Real(Real::Root),
            kind => Type::Plain(kind),
        };
        let Some(items) = value.as_sequence().filter(|_| value.kind() == Kind::List) else { return flat(value) };
        let is_range = matches!(items, Sequence::Range { .. });
        let mut types = items.iter().take(if is_range { 1 } else { MOST_ITEMS }).map(|item| flat(&item));
        let is_all_seen = is_range || items.len() <= MOST_ITEMS;
        Type::list(types.next().filter(|first| is_all_seen && types.all(|other| other == *first)))
    }

    pub fn kind(&self) -> Kind {
        match self {
            Type::Plain(kind) => *kind,
            Type::Rank | Type::Real(_) => Kind::Number,
            Type::Simulation => Kind::Distribution,
            Type::Suit | Type::Letter => Kind::Text,
            Type::Coins(_) => Kind::Coins,
            Type::List(_) => Kind::List,
        }
    }

    pub fn item(self) -> Option<Type> {
        match self {
            Type::List(item) => item.map(|item| *item),
            Type::Coins(_) => Some(Type::Coins(Some(1))),
            Type::Plain(Kind::Text) => Some(Type::Letter),
            _ => None,
        }
    }
}

pub struct Types<'p> {
    program: &'p Program,
    /// Those that get a value in just one place, and where that value ends.
    variables: FxHashMap<Variable, (Type, u32)>,
    /// Those of them whose value is a constant.
    constants: FxHashMap<Variable, Value>,
    /// How many slots the latest function has.
    locals: usize,
}

impl<'p> Types<'p> {
    pub fn new(program: &'p Program) -> Self {
        Types { program, variables: FxHashMap::default(), constants: FxHashMap::default(), locals: 0 }
    }

    /// Learns the variables that a function gives their values, in place of the last function's locals.
    pub fn enter(&mut self, function: &Function) {
        for slot in 0..std::mem::replace(&mut self.locals, function.slots.len()) {
            self.variables.remove(&Variable::local(slot));
            self.constants.remove(&Variable::local(slot));
        }
        let mut writes = FxHashMap::<Variable, usize>::default();
        function.body.nodes().flat_map(Expr::writes).for_each(|variable| *writes.entry(variable).or_default() += 1);
        for node in function.body.nodes() {
            let (variable, sort) = match node.op {
                Op::Set(variable) => (variable, self.of(&node.args[0])),
                Op::For(slot) => (Variable::local(slot), self.of(&node.args[0]).and_then(Type::item)),
                _ => continue,
            };
            let declaration = self.program.declaration(function, variable);
            let is_also_defined =
                matches!(variable, Variable::Global(id) if self.program.globals[id as usize].has_definitions());
            if writes[&variable] == 1 && node.span.contains(declaration.span) && !is_also_defined {
                self.variables.extend(sort.map(|sort| (variable, (sort, node.args[0].span.end))));
                let constant = self.program.value_of(&node.args[0]).filter(|_| matches!(node.op, Op::Set(_)));
                self.constants.extend(constant.map(|constant| (variable, constant.clone())));
            }
        }
    }

    /// A constant, or the value of a variable that never holds anything else.
    pub fn value_of<'a>(&'a self, expr: &'a Expr) -> Option<&'a Value> {
        self.program.value_of(expr).or_else(|| self.constants.get(&expr.reads()?))
    }

    pub fn of(&self, expr: &Expr) -> Option<Type> {
        self.within(expr, 0)
    }

    /// `depth` counts the functions that have been looked into, whose locals are unknown.
    fn within(&self, expr: &Expr, depth: usize) -> Option<Type> {
        match &expr.op {
            Op::Literal(_) | Op::Constant(_) => self.program.value_of(expr).map(Type::of_value),
            Op::Roll { .. } | Op::Dice(_) => Some(Type::Plain(Kind::Number)),
            Op::Coin => Some(Type::Coins(Some(1))),
            Op::Local(_) if depth > 0 => None,
            &Op::Global(global)
                if let Global { dice, has_been_variable: false, .. } = &self.program.globals[global]
                    && let [die] = dice[..] =>
            {
                self.of_body(die, depth)
            }
            Op::Local(_) | Op::Global(_) => self
                .variables
                .get(&expr.reads()?)
                .filter(|(_, end)| expr.span.start >= *end)
                .map(|(sort, _)| sort.clone()),
            Op::Block => self.within(expr.args.last()?, depth),
            Op::Set(_) | Op::Update(..) | Op::For(_) | Op::While | Op::Repeat | Op::Until => {
                Some(Type::Plain(Kind::None))
            }
            Op::List => {
                let is_list = |item: &Expr| self.within(item, depth).is_some_and(|sort| sort.kind() == Kind::List);
                Some(Type::list(expr.args.iter().all(is_list).then_some(Type::List(None))))
            }
            Op::Negate => self.within(&expr.args[0], depth).filter(|sort| sort.kind() == Kind::Number),
            Op::Binary(Operator::FloorDivide | Operator::Remainder | Operator::Range) => None,
            Op::Binary(operator) => match (self.within(&expr.args[0], depth), self.within(&expr.args[1], depth)) {
                (Some(list @ Type::List(_)), _) => (*operator == Operator::Multiply).then_some(list),
                (Some(Type::Real(a)), Some(Type::Real(b))) => Some(Type::Real(a.max(b).max(Real::Rounded))),
                (Some(Type::Real(real)), _) | (_, Some(Type::Real(real))) => Some(Type::Real(real.max(Real::Rounded))),
                _ => None,
            },
            Op::Experiment(Form::Trials) => Some(Type::Simulation),
            Op::Call => self.result(&expr.args[0], depth),
            Op::Builtin(_) => self.of_builtin(expr.returns()?, &expr.args, depth),
            _ => None,
        }
    }

    fn result(&self, function: &Expr, depth: usize) -> Option<Type> {
        let id = match function.op {
            Op::Literal(Value::Builtin(number)) => {
                let forms = library::numbered(number).forms;
                let are_alike = forms.iter().all(|form| form.returns == forms[0].returns);
                return self.of_builtin(forms[0].returns, &[], depth).filter(|_| are_alike);
            }
            Op::Global(global) => {
                let global = &self.program.globals[global];
                let is_settled = matches!(global.role, Role::Function { .. }) && !global.has_been_variable;
                global.functions.first().copied().filter(|_| is_settled && global.functions.len() == 1)?
            }
            _ => function.function()?,
        };
        self.of_body(id, depth)
    }

    fn of_body(&self, function: FunctionId, depth: usize) -> Option<Type> {
        let body = &self.program.functions[function].body;
        let is_plain = || body.nodes().enumerate().all(|(index, node)| index < MOST_ITEMS && node.op != Op::Return);
        (depth < MOST_DEPTH && is_plain()).then(|| self.within(body, depth + 1))?
    }

    fn of_builtin(&self, returns: Returns, args: &[Expr], depth: usize) -> Option<Type> {
        let source = || self.within(args.first()?, depth);
        let item = || source()?.item();
        let real =
            |least: Real| Type::Real(if let Some(Type::Real(real)) = source() { real.max(least) } else { least });
        Some(match returns {
            Returns::Any | Returns::Changed => return None,
            Returns::Plain(Kind::List) => Type::List(None),
            Returns::Plain(Kind::Coins) => Type::Coins(None),
            Returns::Plain(kind) => Type::Plain(kind),
            Returns::Rank => Type::Rank,
            Returns::Suit => Type::Suit,
            Returns::Coin => Type::Coins(Some(1)),
            Returns::Drawn => Type::Real(Real::Drawn),
            Returns::Numbers => Type::list(Some(Type::Plain(Kind::Number))),
            Returns::Flips => {
                Type::Coins(self.program.value_of(args.first()?).and_then(|n| n.as_int()?.try_into().ok()))
            }
            Returns::Root => real(Real::Root),
            Returns::Rounded => real(Real::Rounded),
            Returns::Figure if source() == Some(Type::Simulation) => Type::Real(Real::Estimate),
            Returns::Figure => Type::Plain(Kind::Number),
            Returns::Item => item()?,
            Returns::Items => Type::list(item()),
            Returns::Same => match source()? {
                Type::Plain(Kind::Map) => Type::list(Some(Type::List(None))),
                list @ Type::List(_) => list,
                _ => return None,
            },
            Returns::Pieces => Type::list(source().and_then(|whole| match whole.kind() {
                Kind::Coins => Some(Type::Coins(None)),
                kind => matches!(kind, Kind::List | Kind::Text).then_some(whole),
            })),
            Returns::Results => {
                let function = args.get(1)?;
                // A function without parameters is repeated, and is applied to no distribution.
                let is_repeated = function.function().is_some_and(|id| self.program.functions[id].parameters == 0);
                (is_repeated || source()?.kind() == Kind::List).then(|| Type::list(self.result(function, depth)))?
            }
        })
    }
}
