//! Resolves declarations, assignments, loops and jumps.

use super::Resolver;
use super::names::FrameKind;
use crate::diagnostic::{Diagnostic, Span, error, warning};
use crate::ir::tree::{Expr, Op, Place, Role, Variable};
use crate::library;
use crate::syntax::ast::{self, Name, Operator, Pattern, SyntaxKind};

impl Resolver<'_> {
    pub(super) fn top_level(&mut self, statement: &ast::Syntax) -> Expr {
        let resolved = self.expression(statement);
        let has_no_value = matches!(
            statement.kind,
            SyntaxKind::Let(..)
                | SyntaxKind::Assign { .. }
                | SyntaxKind::Die(..)
                | SyntaxKind::Function { .. }
                | SyntaxKind::Use(_)
        );
        if has_no_value { resolved } else { Expr::new(Op::Show, [resolved], statement.span) }
    }

    pub(super) fn statement(&mut self, statement: &ast::Syntax) -> Expr {
        let span = statement.span;
        match &statement.kind {
            SyntaxKind::Let(pattern, value) => {
                let resolved = self.expression(value);
                if let Pattern::Name(name) = pattern {
                    self.name_rolls(&resolved, &name.text);
                }
                self.refuse_repeated(pattern.names().into_iter());
                self.bind(pattern, resolved, span)
            }
            SyntaxKind::Assign { target, operator, value } => self.assignment(target, *operator, value, span),
            SyntaxKind::Die(name, body) => self.definition(name, None, body, span),
            SyntaxKind::Function { name, parameters, body } => self.definition(name, Some(parameters), body, span),
            SyntaxKind::For { pattern, items, body } => {
                self.check_items(items, warning);
                let items = self.expression(items);
                self.scoped(|resolver| resolver.for_loop(pattern, items, body, span))
            }
            SyntaxKind::While { condition, body } => {
                let (condition, body) = (self.loop_condition(condition), self.loop_body(body));
                let body = self.unless_stuck(&condition, body);
                Expr::new(Op::While, [condition, body], span)
            }
            SyntaxKind::Repeat { times, body } => {
                Expr::new(Op::Repeat, [self.expression(times), self.loop_body(body)], span)
            }
            SyntaxKind::Until { body, condition } => self.scoped(|resolver| resolver.until_loop(body, condition, span)),
            SyntaxKind::Break => self.loop_jump(Op::Break, "break", span),
            SyntaxKind::Continue => self.loop_jump(Op::Continue, "continue", span),
            SyntaxKind::Return(_) if self.frames.len() == 1 => self.misplaced(
                error("`return` is outside any function or experiment").hint("to show a value, write `print(x)`"),
                span,
            ),
            SyntaxKind::Return(value) => {
                Expr::new(Op::Return, [value.as_ref().map_or(Expr::none(span), |value| self.expression(value))], span)
            }
            SyntaxKind::Given(_) if self.frames.len() == 1 => {
                self.misplaced(super::misuse::given_outside_experiment(), span)
            }
            SyntaxKind::Given(condition) => Expr::new(Op::Given, [self.condition(condition)], span),
            SyntaxKind::Use(_) if !self.is_top_level() => {
                self.reject(error("`use` belongs at the top level, outside every block").hint("move it out"), span)
            }
            SyntaxKind::Use(path) if path.plain_text().is_none() && !matches!(path.kind, SyntaxKind::Broken(_)) => {
                let mistake = error("`use` needs a plain text, as the file is read before anything runs");
                self.reject(mistake.hint("write `use \"helpers.dice\"`"), path.span)
            }
            SyntaxKind::Use(_) => Expr::none(span),
            SyntaxKind::Broken(names) => {
                self.forgiven.extend(names.iter().cloned());
                self.has_broken_code = true;
                Expr::leaf(Op::Global(crate::ir::tree::LAST_RESULT), span)
            }
            _ => unreachable!("every other kind is an expression"),
        }
    }

    /// After a syntax error, such as Python's `def f():`, a statement may only seem to be out of place.
    fn misplaced(&mut self, mistake: Diagnostic, span: Span) -> Expr {
        if self.has_broken_code { Expr::none(span) } else { self.reject(mistake, span) }
    }

    fn name_rolls(&mut self, value: &Expr, name: &str) {
        match value.op {
            Op::If => value.args[1..].iter().for_each(|branch| self.name_rolls(branch, name)),
            Op::Roll { .. } | Op::Coin | Op::Dice(_) | Op::Builtin(_) => {
                _ = self.program.roll_names.insert(value.span, name.into())
            }
            _ => {}
        }
    }

    fn bind(&mut self, pattern: &Pattern, value: Expr, span: Span) -> Expr {
        let (parts, pattern_span) = match pattern {
            Pattern::Name(name) => return Expr::set(self.declare(name), value, span),
            Pattern::List(parts, pattern_span) => (parts, *pattern_span),
        };
        let mut inner = Vec::new();
        let variables = parts.iter().map(|part| match part {
            Pattern::Name(name) => self.declare(name),
            Pattern::List(_, span) => {
                let held = Variable::local(self.frame().new_slot("", *span));
                inner.push(self.bind(part, held.read(*span), *span));
                held
            }
        });
        let unpack = Expr::new(Op::Unpack(variables.collect()), [value], pattern_span);
        if inner.is_empty() { unpack } else { Expr::new(Op::Block, [unpack].into_iter().chain(inner), span) }
    }

    fn definition(&mut self, name: &Name, parameters: Option<&[Name]>, body: &ast::Syntax, span: Span) -> Expr {
        if !self.is_top_level() {
            self.forgiven.insert(name.text.clone());
            let (word, instead) = if parameters.is_some() { ("fn", "x => x + 1") } else { ("die", "() => d6") };
            let mistake = error(format!("`{word}` belongs at the top level, outside every block"))
                .hint(format!("move it out, or write `let {} = {instead}`", name.text));
            return self.reject(mistake, name.span);
        }
        let id = self.program.global_names[&name.text];
        let global = &mut self.program.globals[id];
        let earlier = std::mem::replace(&mut global.declaration.span, name.span);
        global.role = parameters.map_or(Role::Die, |parameters| Role::Function { parameters: parameters.len() });
        let is_first = earlier == name.span || (earlier.start as usize) < self.source.base;
        if !is_first {
            let twice = warning(format!("`{}` is defined twice; from here on, this definition counts", name.text));
            self.diagnostics
                .push(twice.at(name.span).related(earlier, "the earlier one").hint("rename or delete one of them"));
        }
        let made = self.function(FrameKind::Function, name.text.clone(), parameters.unwrap_or_default(), body);
        let Some(function) = made.function() else { unreachable!("this is a function") };
        let global = &mut self.program.globals[id];
        if parameters.is_some() { &mut global.functions } else { &mut global.dice }.push(function);
        let define =
            Expr::leaf(Op::Define { global: id as u32, function: function as u32, is_die: parameters.is_none() }, span);
        self.hoisted.extend(is_first.then(|| define.clone()));
        define
    }

    fn assignment(
        &mut self,
        target: &ast::Syntax,
        operator: Option<Operator>,
        value: &ast::Syntax,
        span: Span,
    ) -> Expr {
        let value = self.expression(value);
        let (mut root, mut brackets) = (target, Vec::new());
        while let SyntaxKind::Index(inner, positions) = &root.kind {
            brackets.push(positions);
            root = inner;
        }
        let variable = match self.assignable(root) {
            Ok(variable) => variable,
            Err(stand_in) => return stand_in,
        };
        let is_left_alone = |right: &Expr| right.nodes().flat_map(Expr::writes).all(|written| written != variable);
        match (operator, &value.op) {
            _ if !brackets.is_empty() => {
                let place = Place {
                    variable,
                    operator,
                    path: brackets.iter().rev().map(|positions| positions.len()).collect(),
                };
                let positions = brackets.into_iter().rev().flatten().map(|position| self.expression(position));
                Expr::new(Op::Store(Box::new(place)), [value].into_iter().chain(positions), span)
            }
            (Some(operator), _) => Expr::new(Op::Update(variable, operator), [value], span),
            // In place, `xs = xs + [x]` does not copy the list.
            (None, &Op::Binary(operator))
                if value.args[0].op == variable.read(span).op && is_left_alone(&value.args[1]) =>
            {
                Expr::new(Op::Update(variable, operator), value.args.into_iter().skip(1), span)
            }
            (None, _) => {
                if let SyntaxKind::Name(name) = &root.kind {
                    self.name_rolls(&value, name);
                }
                Expr::set(variable, value, span)
            }
        }
    }

    fn assignable(&mut self, target: &ast::Syntax) -> Result<Variable, Expr> {
        let SyntaxKind::Name(name) = &target.kind else {
            let hint = match &target.kind {
                SyntaxKind::Dice { count, .. } if matches!(count.kind, SyntaxKind::Number) => {
                    "to compare the total, write `==`; to count the dice that show a face, write `5d6cs6`"
                }
                SyntaxKind::Dice { .. } => "this is dice notation and not a name: choose another, such as `die1`",
                SyntaxKind::Coins => "`H`, `T` and any run of them are coins: choose another name",
                SyntaxKind::List(_) => "to unpack a list, write `let [a, b] = …`",
                SyntaxKind::Call(..) => "a function is written `fn double(x) { x * 2 }`",
                _ => "to compare two values, write `==`",
            };
            return Err(self
                .misplaced(error("only a variable, or a part of one, can be given a value").hint(hint), target.span));
        };
        if let Some(slot) = self.frame().own(name) {
            return Ok(Variable::local(slot));
        }
        let role = self.global(name).map(|id| self.program.globals[id].role);
        let mistake = match (self.find(name), role) {
            (None, _) => {
                let shadows = if library::find(name).is_some() { ", which hides the built-in function" } else { "" };
                let advice = format!("a new variable starts with `let`: write `let {name} = …`{shadows}");
                return Err(self.undefined(name, target.span, Some(advice)));
            }
            (Some(Variable::Global(_)), Some(Role::Die | Role::Function { .. })) => {
                error(format!("`{name}` is a `die` or a function, and cannot be changed"))
                    .hint("keep a result in a variable: `let x = …`")
            }
            (Some(Variable::Global(id)), _) if self.is_borrowed(id as usize) => {
                error(format!("`{name}` is a constant of another file, and cannot be changed here"))
                    .hint("keep your own value in a variable: `let x = …`")
            }
            (Some(variable), _) if self.frames.len() == 1 => return Ok(variable),
            _ => super::misuse::outer_assignment(name, self.frame().kind == FrameKind::Experiment),
        };
        Err(self.reject(mistake, target.span))
    }

    fn loop_body(&mut self, body: &ast::Syntax) -> Expr {
        self.frame().loops.push(None);
        let body = self.expression(body);
        self.frame().loops.pop();
        body
    }

    /// A `break` in a loop's own condition would belong to neither this loop nor the next.
    fn loop_condition(&mut self, condition: &ast::Syntax) -> Expr {
        let loops = std::mem::take(&mut self.frame().loops);
        let condition = self.condition(condition);
        self.frame().loops = loops;
        condition
    }

    fn for_loop(&mut self, pattern: &Pattern, items: Expr, body: &ast::Syntax, span: Span) -> Expr {
        self.refuse_repeated(pattern.names().into_iter());
        let (item, unpack) = match pattern {
            Pattern::Name(name) => (self.declare(name), None),
            Pattern::List(_, span) => {
                let held = Variable::local(self.frame().new_slot("", *span));
                (held, Some(self.bind(pattern, held.read(*span), *span)))
            }
        };
        let mut body = self.loop_body(body);
        if let Some(unpack) = unpack {
            body = Expr::new(Op::Block, [unpack, body], span);
        }
        Expr::new(Op::For(item.slot().unwrap_or_default()), [items, body], span)
    }

    fn until_loop(&mut self, body: &[ast::Syntax], condition: &ast::Syntax, span: Span) -> Expr {
        self.frame().loops.push(None);
        let body = self.block(body, span);
        let (first_continue, slots_in_body) = (self.frame().loops.pop().flatten(), self.frame().slots.len());
        let condition = self.loop_condition(condition);
        let skippable = first_continue.unwrap_or(slots_in_body)..slots_in_body;
        let is_declared_here =
            |slot: &usize| skippable.contains(slot) && body.slots_written().any(|written| written == *slot);
        if let Some(slot) = condition.slots_read().find(is_declared_here) {
            let declaration = self.frame().slots[slot].clone();
            let mistake =
                error(format!("a `continue` can reach this condition before `{}` has a value", declaration.name));
            self.reject(
                mistake.related(declaration.span, "it gets one here").hint("move the `let` above the `continue`"),
                condition.span,
            );
        }
        Expr::new(Op::Until, [body, condition], span)
    }

    fn loop_jump(&mut self, op: Op, word: &str, span: Span) -> Expr {
        let (slots, is_top) = (self.frame().slots.len(), self.frames.len() == 1);
        let Some(first_continue) = self.frame().loops.last_mut() else {
            let hint = if is_top {
                "it belongs inside `for`, `while` or `repeat`"
            } else {
                "to leave a function or an experiment, write `return`"
            };
            return self.misplaced(error(format!("there is no loop here for `{word}`")).hint(hint), span);
        };
        if op == Op::Continue {
            first_continue.get_or_insert(slots);
        }
        Expr::leaf(op, span)
    }
}
