//! The core. Its only control flow is a branch, a loop and a jump, and its effects come in the order in which they stand.

use super::loops::LoopFacts;
use crate::ir::tree::{Expr, FunctionId, Op, Slot, Variable};
use crate::value::Value;
use std::cell::OnceCell;
use std::rc::Rc;

#[derive(Clone)]
pub struct Core<'a> {
    pub node: Node<'a>,
    /// The code that it stands for, and that its mistakes point at.
    pub site: &'a Expr,
}

#[derive(Clone)]
pub enum Node<'a> {
    Value(Value),
    Local(Slot),
    /// An operation of the walker, on the values of these.
    Apply(Op, Vec<Core<'a>>),
    /// Its value, which must be true or false.
    Truth(Box<Core<'a>>),
    Set(Slot, Box<Core<'a>>),
    /// The variable becomes the result of an operation on itself and on these, which are evaluated first.
    Update(Slot, Op, Vec<Core<'a>>),
    /// Never empty.
    Block(Vec<Core<'a>>),
    /// condition, then, else
    If(Box<[Core<'a>; 3]>),
    Loop(Rc<Loop<'a>>),
    /// A `continue` in it leads to its end.
    Body(Box<Core<'a>>),
    Jump(Exit),
    Return(Box<Core<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Continue,
    Break,
    /// `given` has failed.
    Reject,
}

pub struct Loop<'a> {
    pub site: &'a Expr,
    pub function: FunctionId,
    pub over: Over<'a>,
    pub round: Core<'a>,
    /// If it rolls, and no round reads what an earlier one left: the condition for entering it, and one try followed
    /// by its test.
    pub tries: Option<[Core<'a>; 2]>,
    pub facts: LoopFacts,
    pub(super) standalone: OnceCell<Expr>,
}

pub enum Over<'a> {
    Items(Slot, Core<'a>),
    Count(Core<'a>),
    /// Only a jump ends it.
    Forever,
}

impl<'a> Loop<'a> {
    /// The items or the count.
    pub fn head(&self) -> Option<&Core<'a>> {
        if let Over::Items(_, head) | Over::Count(head) = &self.over { Some(head) } else { None }
    }

    /// For the walker. The slot `spare` holds the head's value, and the next is set if the loop ends without returning.
    pub fn standalone(&self, spare: Slot) -> &Expr {
        self.standalone.get_or_init(|| {
            let (mut args, span) = (self.site.args.to_vec(), self.site.span);
            if let Some(head) = self.head() {
                args[0] = Expr::leaf(Op::Local(spare), head.site.span);
            }
            let ended = Expr::set(Variable::local(spare + 1), Expr::leaf(Op::Literal(Value::True), span), span);
            Expr::new(Op::Block, [Expr::new(self.site.op.clone(), args, span), ended], span)
        })
    }
}
