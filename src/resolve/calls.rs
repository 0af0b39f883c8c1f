//! Resolves calls. For a built-in, its row says what each argument is for.

use super::Resolver;
use super::misuse::wrong_count;
use super::names::FrameKind;
use crate::diagnostic::{Span, error, warning};
use crate::ir::tree::{Expr, Op, Role, Variable};
use crate::library::{self, Builtin, Nature, Returns, Takes};
use crate::syntax::ast::{self, SyntaxKind};
use crate::syntax::habits;
use crate::value::Kind;

impl Resolver<'_> {
    /// Keeps the sides of each comparison or test in a condition, so that a failure can show them.
    fn with_sides_held(&mut self, condition: Expr) -> Expr {
        let is_test = matches!(condition.op, Op::Builtin(builtin) if builtin.nature == Nature::Pure)
            && condition.returns() == Some(Returns::Plain(Kind::Boolean));
        let Expr { op, args, span, .. } = condition;
        let args = args.into_iter().map(|arg| match (&op, &arg.op) {
            (Op::And, _) => self.with_sides_held(arg),
            (_, Op::Literal(_) | Op::Constant(_) | Op::Local(_) | Op::Block) => arg,
            // A second copy of a list would make the next change to it slow.
            (_, &Op::Global(global)) if self.program.globals[global].role == Role::Variable => arg,
            _ if is_test || matches!(op, Op::Compare(_)) => self.held(arg),
            _ => arg,
        });
        let condition = Expr::new(op.clone(), args, span);
        if is_test { self.held(condition) } else { condition }
    }

    pub(super) fn call(&mut self, callee: &ast::Syntax, arguments: &[ast::Syntax], span: Span) -> Expr {
        if let SyntaxKind::Name(name) = &callee.kind {
            match (self.find(name), library::find(name)) {
                (None, Some((builtin, _))) if !self.forgiven.contains(name) || !builtin.is_bare => {
                    return self.builtin_call(builtin, arguments, span);
                }
                (None, None) => {
                    // In `random.randint(1, 6)`, the second name has the more useful hint.
                    if let Some(ast::Syntax { kind: SyntaxKind::Name(module), span }) = arguments.first()
                        && span.start < callee.span.start
                        && habits::word_hint(module).is_some()
                    {
                        self.forgiven.insert(module.clone());
                    }
                }
                (Some(Variable::Global(id)), _) => {
                    self.check_call(name, self.program.globals[id as usize].role, arguments.len(), span)
                }
                _ => {}
            }
        } else if matches!(callee.kind, SyntaxKind::Number | SyntaxKind::Dice { .. } | SyntaxKind::Binary(..)) {
            self.reject(
                error("a number cannot be called like a function").hint("to multiply, write `*` before the `(`"),
                span,
            );
        }
        self.node(Op::Call, [callee].into_iter().chain(arguments), span)
    }

    fn check_call(&mut self, name: &str, role: Role, given: usize, span: Span) {
        let declaration = self.program.globals[self.program.global_names[name]].declaration.span;
        match role {
            Role::Function { parameters } if parameters != given => {
                let mistake = wrong_count(&format!("`{name}`"), parameters, given);
                self.reject(mistake.related(declaration, "defined here"), span);
            }
            Role::Die if given == 0 => {
                self.reject(
                    error(format!("`{name}` is a die, not a function"))
                        .hint("leave out the `()`: each mention rolls it"),
                    span,
                );
            }
            _ => {}
        }
    }

    /// Gives the call its plain arguments, and then one for each option of the row.
    fn builtin_call(&mut self, builtin: &'static Builtin, arguments: &[ast::Syntax], span: Span) -> Expr {
        let name = builtin.name();
        if builtin.is_bare {
            let mistake = error(format!("`{name}` is not a function"));
            return self.reject(mistake.hint(format!("write `{name}` without parentheses")), span);
        }
        // In `math.sqrt(2)` the report on `math` says it all.
        let known_mistakes = self.diagnostics.len();
        let given = arguments.iter().take_while(|argument| !matches!(argument.kind, SyntaxKind::Named(..))).count();
        let (mut parameters, mut args) = (builtin.parameters(given + builtin.options.len()), Vec::new());
        for argument in &arguments[..given] {
            let takes = parameters.next().map_or(Takes::Any, |parameter| parameter.takes);
            args.push(self.argument(argument, takes, builtin.nature == Nature::Calls && args.len() == 1));
        }
        let mut options = vec![None; builtin.options.len()];
        for argument in &arguments[given..] {
            let SyntaxKind::Named(option, value) = &argument.kind else {
                let mistake = error("this argument comes after a named option");
                return self.reject(mistake.hint("put the named options last"), argument.span);
            };
            let value = self.expression(value);
            match builtin.option(&option.text).map(|place| options[place].replace(value)) {
                Ok(None) => {}
                Ok(Some(_)) => _ = self.reject(error("this option is given twice").hint("keep one"), option.span),
                Err(mistake) => _ = self.reject(mistake, option.span),
            }
        }
        args.extend(options.into_iter().map(|option| option.unwrap_or_else(|| Expr::none(span))));
        match builtin.check_count(given) {
            Ok(()) => self.program.folded(Expr::new(Op::Builtin(builtin), args, span)),
            Err(_) if self.diagnostics.len() > known_mistakes || self.forgiven.contains(name) => Expr::none(span),
            Err(mistake) => self.reject(mistake, span),
        }
    }

    fn argument(&mut self, argument: &ast::Syntax, takes: Takes, is_called: bool) -> Expr {
        if takes.has_items() {
            self.check_items(argument, warning);
        }
        match (takes, &argument.kind) {
            (Takes::Fresh, _) => self.function(FrameKind::Argument, String::new(), &[], argument),
            (_, SyntaxKind::Lambda(parameters, body)) if is_called => {
                self.function(FrameKind::Argument, String::new(), parameters, body)
            }
            (_, SyntaxKind::Name(name))
                if is_called
                    && self.program.answers_like_builtins.contains_key(name)
                    && self.find(name).is_none()
                    && let Some((_, function)) = library::find(name) =>
            {
                Expr::leaf(Op::Literal(function), argument.span)
            }
            (Takes::Condition, _) => {
                let condition = self.expression(argument);
                self.with_sides_held(condition)
            }
            _ => self.expression(argument),
        }
    }
}
