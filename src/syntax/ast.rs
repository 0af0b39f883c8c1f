//! The syntax tree: a script as it was written, with names still as text.

use crate::diagnostic::Span;

#[derive(Clone, Debug)]
pub struct Syntax {
    pub kind: SyntaxKind,
    pub span: Span,
}

impl Syntax {
    /// The names that this statement declares in the block around it.
    pub fn declared(&self) -> Vec<&Name> {
        match &self.kind {
            SyntaxKind::Let(pattern, _) => pattern.names(),
            SyntaxKind::Die(name, _) | SyntaxKind::Function { name, .. } => vec![name],
            _ => Vec::new(),
        }
    }

    /// What it says, if this is a text without holes.
    pub fn plain_text(&self) -> Option<String> {
        let SyntaxKind::Text(pieces) = &self.kind else { return None };
        pieces.iter().map(|piece| if let Piece::Literal(text) = piece { Some(&**text) } else { None }).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Statements are expressions whose value is `none`; only the parser tells them apart.
#[derive(Clone, Debug)]
pub enum SyntaxKind {
    /// The digits are the text at the expression's span, and so for `Coins`.
    Number,
    Coins,
    /// A number that dice notation leaves unwritten, such as the count of `d6`.
    Implied(i64),
    FudgeFaces,
    Boolean(bool),
    None,
    Hidden,
    /// Not filled in yet.
    Gap,
    Text(Vec<Piece>),
    Name(String),
    List(Vec<Syntax>),
    Map(Vec<(Syntax, Syntax)>),
    Grid(Vec<Vec<Syntax>>),
    Dice {
        count: Box<Syntax>,
        sides: Box<Syntax>,
        modifiers: Vec<(Modifier, Syntax)>,
    },
    Negate(Box<Syntax>),
    Not(Box<Syntax>),
    Binary(Operator, Box<Syntax>, Box<Syntax>),
    Compare(Box<Syntax>, Vec<(Comparison, Syntax)>),
    And(Box<Syntax>, Box<Syntax>),
    Or(Box<Syntax>, Box<Syntax>),
    /// `x.f(y)` is kept as `f(x, y)`.
    Call(Box<Syntax>, Vec<Syntax>),
    /// `title: "Damage"`, which stands only among the arguments of a call.
    Named(Name, Box<Syntax>),
    Index(Box<Syntax>, Vec<Syntax>),
    Lambda(Vec<Name>, Box<Syntax>),
    Block(Vec<Syntax>),
    If {
        branches: Vec<(Syntax, Syntax)>,
        otherwise: Option<Box<Syntax>>,
    },
    Experiment {
        form: Form,
        count: Option<Box<Syntax>>,
        body: Box<Syntax>,
    },

    Let(Pattern, Box<Syntax>),
    Assign {
        target: Box<Syntax>,
        operator: Option<Operator>,
        value: Box<Syntax>,
    },
    Die(Name, Box<Syntax>),
    Function {
        name: Name,
        parameters: Vec<Name>,
        body: Box<Syntax>,
    },
    For {
        pattern: Pattern,
        items: Box<Syntax>,
        body: Box<Syntax>,
    },
    While {
        condition: Box<Syntax>,
        body: Box<Syntax>,
    },
    Repeat {
        times: Box<Syntax>,
        body: Box<Syntax>,
    },
    Until {
        body: Vec<Syntax>,
        condition: Box<Syntax>,
    },
    Break,
    Continue,
    Return(Option<Box<Syntax>>),
    Given(Box<Syntax>),
    Use(Box<Syntax>),
    /// Code whose error has been reported, with the names in it, any of which it may have meant to declare.
    Broken(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum Piece {
    Literal(String),
    /// The span is that of the format, from its colon on.
    Hole(Syntax, Option<Span>),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(Name),
    List(Vec<Pattern>, Span),
}

impl Pattern {
    pub fn names(&self) -> Vec<&Name> {
        match self {
            Pattern::Name(name) => vec![name],
            Pattern::List(parts, _) => parts.iter().flat_map(Pattern::names).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Trials,
    Exact,
    Probability,
    Expectation,
    Tree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    Range,
}

impl Operator {
    pub fn sign(self) -> &'static str {
        match self {
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::FloorDivide => "//",
            Operator::Remainder => "%",
            Operator::Power => "^",
            Operator::Range => "..",
        }
    }
}

/// The low bits say whether it accepts less, equal and greater, so that `accepts` has no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less = 0b001,
    Equal = 0b010,
    AtMost = 0b011,
    Greater = 0b100,
    NotEqual = 0b101,
    AtLeast = 0b110,
    In = 0b1000,
    NotIn = 0b10000,
}

impl Comparison {
    pub fn sign(self) -> &'static str {
        match self {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::Greater => ">",
            Comparison::AtLeast => ">=",
            Comparison::In => "in",
            Comparison::NotIn => "not in",
        }
    }

    /// Whether two values in this order pass. `in` is no matter of order, and never passes.
    #[inline]
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        self as u8 >> (order as i8 + 1) & 1 == 1
    }
}

/// A dice modifier. Each has one number: how many dice, a bound, or the target of its comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modifier {
    KeepHighest,
    KeepLowest,
    DropHighest,
    DropLowest,
    Explode(Comparison),
    Compound(Comparison),
    RerollOnce(Comparison),
    Reroll(Comparison),
    Min,
    Max,
    CountSuccesses(Comparison),
}

impl Modifier {
    pub fn explodes(self) -> bool {
        matches!(self, Modifier::Explode(_) | Modifier::Compound(_))
    }

    /// Whether it keeps or drops, and so looks at more than one die at a time.
    pub fn selects(self) -> bool {
        matches!(self, Modifier::KeepHighest | Modifier::KeepLowest | Modifier::DropHighest | Modifier::DropLowest)
    }
}
