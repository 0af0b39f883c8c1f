//! Resolves expressions.

use super::Resolver;
use super::names::FrameKind;
use crate::diagnostic::{Result, Span, clipped, counted, error, warning};
use crate::ir::tree::{Expr, Op, Variable};
use crate::library::{self, Nature, Returns};
use crate::syntax::ast::{self, Comparison, Form, Modifier, Operator, Piece, SyntaxKind};
use crate::value::hole::HoleFormat;
use crate::value::{Value, coins, parse};

/// A distribution's title is its source, cut to this.
const TITLE_LENGTH: usize = 60;

impl Resolver<'_> {
    pub(super) fn expression(&mut self, expr: &ast::Syntax) -> Expr {
        let span = expr.span;
        match &expr.kind {
            SyntaxKind::Number => self.literal(parse::literal(self.source.slice(span)), span),
            SyntaxKind::Coins => self.literal(Ok(coins::parse(self.source.slice(span)).unwrap_or_default()), span),
            SyntaxKind::Implied(number) => self.literal(Ok(Value::Int(*number)), span),
            SyntaxKind::FudgeFaces => self.literal(Value::list((-1..=1).map(Value::Int).collect()), span),
            SyntaxKind::Boolean(truth) => self.literal(Ok(Value::from(*truth)), span),
            SyntaxKind::None => Expr::none(span),
            SyntaxKind::Hidden => self.literal(Ok(Value::Hidden), span),
            SyntaxKind::Gap => {
                self.program.has_gaps = true;
                Expr::leaf(Op::Builtin(&library::GAP), span)
            }
            SyntaxKind::Text(pieces) => self.text(pieces, span),
            SyntaxKind::Name(name) => self.name(name, span),
            SyntaxKind::List(items) => self.node(Op::List, items, span),
            SyntaxKind::Map(entries) => self.node(Op::Map, entries.iter().flat_map(|(key, value)| [key, value]), span),
            SyntaxKind::Grid(rows) => self.grid(rows, span),
            SyntaxKind::Dice { count, sides, modifiers } => self.dice(count, sides, modifiers, span),
            SyntaxKind::Negate(operand) => self.node(Op::Negate, [&**operand], span),
            SyntaxKind::Not(operand) => Expr::new(Op::Not, [self.condition(operand)], span),
            SyntaxKind::Binary(operator, left, right) => self.node(Op::Binary(*operator), [&**left, right], span),
            SyntaxKind::Compare(first, links) => self.comparison(first, links),
            SyntaxKind::And(left, right) => Expr::new(Op::And, [self.condition(left), self.condition(right)], span),
            SyntaxKind::Or(left, right) => Expr::new(Op::Or, [self.condition(left), self.condition(right)], span),
            SyntaxKind::Call(callee, arguments) => self.call(callee, arguments, span),
            SyntaxKind::Named(name, _) => {
                let mistake = error("only a built-in function, called by its own name, takes named options");
                self.reject(mistake.hint(format!("give the value without `{}:` before it", name.text)), name.span)
            }
            SyntaxKind::Index(target, positions) => match &positions[..] {
                [ast::Syntax { kind: SyntaxKind::Name(label), .. }]
                    if matches!(target.kind, SyntaxKind::Dice { .. }) && self.find(label).is_none() =>
                {
                    let mistake = error("dice take no label in brackets");
                    self.reject(mistake.hint(format!("leave it out, or name the roll: `let {label} = …`")), span)
                }
                [ast::Syntax { kind: SyntaxKind::Binary(Operator::Range, first, last), .. }] => {
                    self.node(Op::Slice, [&**target, first, last], span)
                }
                _ => self.node(Op::Index, [&**target].into_iter().chain(positions), span),
            },
            SyntaxKind::Lambda(parameters, body) => {
                Expr { span, ..self.function(FrameKind::Lambda, String::new(), parameters, body) }
            }
            SyntaxKind::Block(statements) => self.scoped(|resolver| resolver.block(statements, span)),
            SyntaxKind::If { branches, otherwise } => {
                let branches: Vec<_> =
                    branches.iter().map(|(test, then)| (self.condition(test), self.expression(then))).collect();
                let otherwise = otherwise.as_ref().map_or(Expr::none(span), |otherwise| self.expression(otherwise));
                branches
                    .into_iter()
                    .rfold(otherwise, |otherwise, (test, then)| Expr::new(Op::If, [test, then, otherwise], span))
            }
            SyntaxKind::Experiment { form, count, body } => self.experiment(*form, count.as_deref(), body, span),
            _ => self.statement(expr),
        }
    }

    pub(super) fn node<'e>(&mut self, op: Op, args: impl IntoIterator<Item = &'e ast::Syntax>, span: Span) -> Expr {
        let node = Expr::new(op, args.into_iter().map(|arg| self.expression(arg)), span);
        self.program.folded(node)
    }

    pub(super) fn literal(&mut self, value: Result<Value>, span: Span) -> Expr {
        match value {
            Ok(value) => self.program.constant(value, span),
            Err(mistake) => self.reject(mistake, span),
        }
    }

    pub(super) fn block(&mut self, statements: &[ast::Syntax], span: Span) -> Expr {
        let mut steps: Vec<Expr> = statements.iter().map(|statement| self.expression(statement)).collect();
        match steps.len() {
            0 => Expr::none(span),
            1 => steps.swap_remove(0),
            _ => Expr::new(Op::Block, steps, span),
        }
    }

    fn text(&mut self, pieces: &[Piece], span: Span) -> Expr {
        let (mut formats, mut parts) = (Vec::new(), Vec::new());
        let literal = |piece: &Piece| if let Piece::Literal(text) = piece { Some(text.clone()) } else { None };
        if let Some(text) = pieces.iter().map(literal).collect::<Option<String>>() {
            return self.literal(Value::text(text), span);
        }
        for piece in pieces {
            let (part, format) = match piece {
                Piece::Literal(text) => (self.literal(Value::text(text.as_str()), span), None),
                Piece::Hole(value, format) => (self.expression(value), *format),
            };
            let format = format
                .map(|at| HoleFormat::parse(&self.source.slice(at)[1..]).map_err(|mistake| self.reject(mistake, at)));
            formats.push(format.and_then(Result::ok).unwrap_or_default());
            parts.push(part);
        }
        Expr::new(Op::Text(formats.into()), parts, span)
    }

    fn grid(&mut self, rows: &[Vec<ast::Syntax>], span: Span) -> Expr {
        let columns = rows[0].len();
        if let Some(row) = rows.iter().find(|row| row.len() != columns) {
            let mistake = error(format!("this row has {}, but the first has {columns}", counted(row.len(), "square")));
            return self.reject(
                mistake.hint("a grid is a rectangle: fill the gap with `?`"),
                row[0].span.to(row[row.len() - 1].span),
            );
        }
        self.node(Op::Grid { columns }, rows.iter().flatten(), span)
    }

    fn dice(
        &mut self,
        count: &ast::Syntax,
        sides: &ast::Syntax,
        modifiers: &[(Modifier, ast::Syntax)],
        span: Span,
    ) -> Expr {
        let (kinds, numbers): (Vec<Modifier>, Vec<_>) =
            modifiers.iter().map(|(modifier, number)| (*modifier, number)).unzip();
        if kinds.iter().rev().skip(1).any(|modifier| matches!(modifier, Modifier::CountSuccesses(_))) {
            let mistake = error("`cs` turns the dice into a count, so no modifier can follow it");
            self.reject(mistake.hint("put it last, as in `5d10!cs>=8`"), span);
        }
        self.check_items(sides, warning);
        let dice = self.node(Op::Dice(kinds.into()), [count, sides].into_iter().chain(numbers), span);
        match &*dice.args {
            // Few enough that a roll need not stop to see if it should go on.
            [
                Expr { op: Op::Literal(Value::Int(count @ 0..=200)), .. },
                Expr { op: Op::Literal(Value::Int(sides @ 1..=0xffff_ffff)), .. },
            ] => Expr::leaf(Op::Roll { count: *count as u32, sides: *sides as u32 }, span),
            _ => dice,
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Expr {
        if let Some(variable) = self.find(name) {
            return variable.read(span);
        }
        match library::find(name) {
            Some((builtin, _)) if builtin.forms[0].returns == Returns::Coin => Expr::leaf(Op::Coin, span),
            Some((builtin, _)) if builtin.is_bare => self.program.folded(Expr::leaf(Op::Builtin(builtin), span)),
            Some(_) if let Some(&answer) = self.program.answers_like_builtins.get(name) => {
                Expr::leaf(Op::Global(answer), span)
            }
            Some((builtin, _)) if builtin.nature == Nature::Repeats && !self.forgiven.contains(name) => {
                self.reject(error(format!("`{name}` can only be called, and is no value")).hint(builtin.usage()), span)
            }
            Some((_, function)) => Expr::leaf(Op::Literal(function), span),
            None => self.undefined(name, span, None),
        }
    }

    /// `a < b < c` becomes `a < b and b < c`, with `b` evaluated once.
    fn comparison(&mut self, first: &ast::Syntax, links: &[(Comparison, ast::Syntax)]) -> Expr {
        let mut left = self.expression(first);
        let mut tests = Vec::new();
        for (index, (comparison, operand)) in links.iter().enumerate() {
            let mut right = self.expression(operand);
            if matches!(comparison, Comparison::In | Comparison::NotIn)
                && !matches!(left.returns(), Some(Returns::Same | Returns::Items))
            {
                self.check_items(operand, error);
            }
            let span = left.span.to(right.span);
            let again = if index + 1 == links.len() {
                Expr::none(span)
            } else if matches!(right.op, Op::Literal(_) | Op::Constant(_) | Op::Local(_)) {
                right.clone()
            } else {
                right = self.held(right);
                right.args[1].clone()
            };
            tests.push(Expr::new(Op::Compare(*comparison), [std::mem::replace(&mut left, again), right], span));
        }
        let both = |so_far: Expr, next: Expr| {
            let span = so_far.span.to(next.span);
            Expr::new(Op::And, [so_far, next], span)
        };
        tests.into_iter().reduce(both).unwrap_or(left)
    }

    /// The expression, leaving its value in a slot of its own as well.
    pub(super) fn held(&mut self, value: Expr) -> Expr {
        let span = value.span;
        let slot = Variable::local(self.frame().new_slot("", span));
        Expr::new(Op::Block, [Expr::set(slot, value, span), slot.read(span)], span)
    }

    fn experiment(&mut self, form: Form, count: Option<&ast::Syntax>, body: &ast::Syntax, span: Span) -> Expr {
        let count = count.map(|count| self.expression(count));
        if form == Form::Probability {
            self.refuse_lambda_as_condition(body);
            self.refuse_explosion_as_question(body);
        }
        let title = match &body.kind {
            SyntaxKind::Block(statements) => statements.last().map_or(body.span, |last| last.span),
            _ => body.span,
        };
        let block = self.function(FrameKind::Experiment, clipped(self.source.slice(title), TITLE_LENGTH), &[], body);
        Expr::new(Op::Experiment(form), [block].into_iter().chain(count), span)
    }
}
