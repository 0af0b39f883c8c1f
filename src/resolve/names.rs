//! Scopes: which slot or global a name means, and what a lambda must copy.

use super::Resolver;
use crate::diagnostic::{Diagnostic, Span, clipped, closest, error};
use crate::ir::tree::{Declaration, Effects, Expr, Function, FunctionId, Global, GlobalId, Op, Role, Slot, Variable};
use crate::library;
use crate::syntax::ast::{self, Name, SyntaxKind};
use crate::syntax::habits;
use crate::syntax::lexer::MOST_ERRORS;
use crate::value::Value;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Default)]
pub enum FrameKind {
    #[default]
    Top,
    /// A `fn` or a `die`.
    Function,
    /// It may outlive a change to a global, so it copies those too.
    Lambda,
    /// A lambda that a built-in calls at once, or the `e` of `rolls`.
    Argument,
    Experiment,
}

#[derive(Default)]
pub struct Frame {
    pub kind: FrameKind,
    pub slots: Vec<Declaration>,
    /// For each name, its slots from the outermost block inwards.
    visible: FxHashMap<String, Vec<Slot>>,
    /// For each open block, the slots that it declared.
    blocks: Vec<Vec<Slot>>,
    /// The slot of each copied name, and where its value comes from.
    captures: Vec<(Slot, Variable)>,
    captured: FxHashMap<String, Slot>,
    /// For each open loop, how many slots there were at its first `continue`.
    pub loops: Vec<Option<usize>>,
}

impl Frame {
    pub fn new_slot(&mut self, name: &str, span: Span) -> Slot {
        self.slots.push(Declaration { name: name.into(), span, hides: None });
        self.slots.len() - 1
    }

    pub fn own(&self, name: &str) -> Option<Slot> {
        self.visible.get(name)?.last().copied()
    }
}

impl Resolver<'_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        let innermost = self.frames.len() - 1;
        &mut self.frames[innermost]
    }

    pub(super) fn is_top_level(&self) -> bool {
        matches!(&self.frames[..], [top] if top.blocks.is_empty())
    }

    pub(super) fn is_borrowed(&self, global: GlobalId) -> bool {
        (self.is_borrowed)(self.program.globals[global].declaration.span)
    }

    /// Functions can mention any global of the script, wherever it is declared.
    pub(super) fn declare_globals(&mut self, statements: &[ast::Syntax]) {
        for statement in statements {
            let declared = match &statement.kind {
                SyntaxKind::Let(pattern, _) => pattern.names().into_iter().map(|name| (name, Role::Variable)).collect(),
                SyntaxKind::Die(name, _) => vec![(name, Role::Die)],
                SyntaxKind::Function { name, parameters, .. } => {
                    vec![(name, Role::Function { parameters: parameters.len() })]
                }
                SyntaxKind::Broken(names) => {
                    self.forgiven.extend(names.iter().cloned());
                    continue;
                }
                _ => continue,
            };
            for (name, role) in declared {
                if self.program.global_names.get(&name.text).is_none_or(|&id| self.is_borrowed(id)) {
                    self.program.global_names.insert(name.text.clone(), self.program.globals.len());
                    let declaration = Declaration { name: name.text.clone(), span: name.span, hides: None };
                    self.program.globals.push(Global { declaration, role, ..Global::default() });
                    self.ahead.extend((role == Role::Variable).then(|| name.text.clone()));
                }
            }
        }
    }

    pub(super) fn declare(&mut self, name: &Name) -> Variable {
        if self.is_top_level() {
            self.ahead.remove(&name.text);
            let id = self.program.global_names[&name.text];
            let global = &mut self.program.globals[id];
            (global.role, global.has_been_variable, global.declaration.span) = (Role::Variable, true, name.span);
            return Variable::Global(id as u32);
        }
        let global = self.global(&name.text).filter(|_| self.frames.len() == 1).map(|id| Variable::Global(id as u32));
        let frame = self.frame();
        let (earlier, slot) = (frame.own(&name.text), frame.new_slot(&name.text, name.span));
        let first_of_block = frame.blocks.last().and_then(|block| block.first()).unwrap_or(&slot);
        frame.slots[slot].hides =
            earlier.map_or(global, |earlier| (earlier < *first_of_block).then(|| Variable::local(earlier)));
        frame.visible.entry(name.text.clone()).or_default().push(slot);
        frame.blocks.last_mut().into_iter().for_each(|block| block.push(slot));
        Variable::local(slot)
    }

    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.frame().blocks.push(Vec::new());
        let result = inside(self);
        let frame = self.frame();
        for slot in frame.blocks.pop().into_iter().flatten() {
            frame.visible.get_mut(&frame.slots[slot].name).and_then(Vec::pop);
        }
        result
    }

    pub(super) fn find(&mut self, name: &str) -> Option<Variable> {
        let holder =
            self.frames.iter().rposition(|frame| frame.own(name).is_some() || frame.captured.contains_key(name));
        let mut variable = match holder.map(|index| &self.frames[index]) {
            Some(frame) => Variable::local(frame.own(name).or_else(|| frame.captured.get(name).copied())?),
            None => Variable::Global(self.global(name)? as u32),
        };
        let declaration = match (variable, holder) {
            (Variable::Local(slot), Some(holder)) => self.frames[holder].slots[slot as Slot].span,
            (Variable::Global(id), _) if self.program.globals[id as GlobalId].role == Role::Variable => {
                self.program.globals[id as GlobalId].declaration.span
            }
            _ => return Some(variable),
        };
        for frame in &mut self.frames[holder.map_or(0, |holder| holder + 1)..] {
            if frame.kind == FrameKind::Lambda || variable.slot().is_some() {
                let slot = frame.new_slot(name, declaration);
                frame.captures.push((slot, variable));
                frame.captured.insert(name.into(), slot);
                variable = Variable::local(slot);
            }
        }
        Some(variable)
    }

    pub(super) fn global(&self, name: &str) -> Option<GlobalId> {
        let sees_ahead = || self.frames.iter().any(|frame| frame.kind == FrameKind::Function);
        self.program.global_names.get(name).copied().filter(|_| !self.ahead.contains(name) || sees_ahead())
    }

    /// Resolves a function's body, and gives the expression that makes it a value.
    pub(super) fn function(&mut self, kind: FrameKind, name: String, parameters: &[Name], body: &ast::Syntax) -> Expr {
        self.frames.push(Frame { kind, ..Frame::default() });
        self.refuse_repeated(parameters.iter());
        parameters.iter().for_each(|parameter| _ = self.declare(parameter));
        let resolved = self.expression(body);
        match self.finish_function(name, parameters.len(), resolved) {
            (id, copied) if copied.is_empty() => Expr::leaf(Op::Literal(Value::Function(id as u64)), body.span),
            (id, copied) => {
                Expr::new(Op::Closure(id), copied.iter().map(|variable| variable.read(body.span)), body.span)
            }
        }
    }

    pub(super) fn finish_function(
        &mut self,
        name: String,
        parameters: usize,
        body: Expr,
    ) -> (FunctionId, Vec<Variable>) {
        let Some(Frame { slots, captures, .. }) = self.frames.pop() else {
            unreachable!("a function is being resolved")
        };
        let (captures, copied) = captures.into_iter().unzip();
        self.program.functions.push(Function {
            name,
            parameters,
            captures,
            slots,
            body,
            effects: Effects::default(),
            recursion: Default::default(),
        });
        (self.program.functions.len() - 1, copied)
    }

    pub(super) fn refuse_repeated<'n>(&mut self, names: impl Iterator<Item = &'n Name>) {
        let mut seen = rustc_hash::FxHashSet::default();
        for name in names.filter(|name| name.text != "_" && !seen.insert(&name.text)) {
            self.reject(
                error(format!("`{}` is named twice here", name.text)).hint("give each a name of its own"),
                name.span,
            );
        }
    }

    /// Reports a name that means nothing, once.
    pub(super) fn undefined(&mut self, name: &str, span: Span, advice: Option<String>) -> Expr {
        let is_new = self.forgiven.insert(name.into()) && self.diagnostics.len() < MOST_ERRORS;
        if is_new {
            let mistake = self.explain_undefined(name, span, advice);
            self.diagnostics.push(mistake.at(span));
        }
        Expr::leaf(Op::Global(crate::ir::tree::LAST_RESULT), span)
    }

    fn explain_undefined(&self, name: &str, span: Span, advice: Option<String>) -> Diagnostic {
        let shown = clipped(name, 40);
        if let Some(&id) = self.program.global_names.get(name) {
            return error(format!("`{shown}` is used before its `let`"))
                .related(self.program.globals[id].declaration.span, "it gets its value here")
                .hint("move the `let` up; a function that calls itself is written with `fn`");
        }
        let mistake = error(format!("`{shown}` is not defined"));
        let mut slots = self.frames.iter().flat_map(|frame| &frame.slots);
        if let Some(ended) = slots.find(|slot| slot.name == name) {
            return mistake
                .related(ended.span, "this one lasts only to the end of its block")
                .hint(format!("declare it before the block, with `let {shown} = …`"));
        }
        let in_scope = self.frames.iter().flat_map(|frame| frame.visible.iter().filter(|(_, slots)| !slots.is_empty()));
        let own_names = in_scope.map(|(name, _)| name).chain(self.program.global_names.keys()).map(String::as_str);
        let before = self.source.text[..span.start as usize - self.source.base].trim_end_matches(' ');
        let is_coins = name.len() > 1 && name.chars().all(|letter| "htHT".contains(letter));
        let has_digit = name.contains(|character: char| character.is_ascii_digit());
        let hint = (advice
            .or_else(|| before.ends_with("//").then(|| "`//` divides; a comment starts with `#`".into())))
        .or_else(|| closest(name, own_names).map(|meant| format!("did you mean `{meant}`?")))
        .or_else(|| habits::word_hint(name).map(String::from))
        .or_else(|| is_coins.then(|| format!("coins are written in capitals: `{}`", shown.to_uppercase())))
        .or_else(|| habits::dice_hint(name).filter(|_| has_digit || name.len() <= 2))
        .or_else(|| {
            closest(name, library::names().chain(["true", "false"])).map(|meant| format!("did you mean `{meant}`?"))
        })
        .unwrap_or_else(|| format!("declare it first, with `let {shown} = …`, or put it in quotes if it is text"));
        mistake.hint(hint)
    }
}
