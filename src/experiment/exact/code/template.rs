//! One operation as code that the walker can evaluate by itself, so that no plan defines it again.

use crate::ir::tree::{Expr, Op, Place, Slot, Variable};
use crate::library::Fold;

pub struct Template {
    pub op: Op,
    /// Its arguments are the first slots of a frame. A store is handed its variable first, and gives it back changed.
    /// An unpacking gives back its first argument if that fits, and needs a second as a spare slot.
    pub code: Expr,
}

impl Template {
    pub fn new(op: &Op, site: &Expr, arguments: usize) -> Template {
        let argument = |slot: Slot| {
            Expr::leaf(Op::Local(slot), site.args.get(slot).filter(|_| site.op == *op).unwrap_or(site).span)
        };
        let code = match op {
            Op::Store(place) => {
                let store = Op::Store(Box::new(Place { variable: Variable::local(0), ..(**place).clone() }));
                let store = Expr::new(store, (1..arguments).map(argument), site.span);
                Expr::new(Op::Block, [store, argument(0)], site.span)
            }
            Op::Unpack(variables) => {
                let unpack = Op::Unpack(variables.iter().map(|_| Variable::local(1)).collect());
                Expr::new(Op::Block, [Expr::new(unpack, [argument(0)], site.span), argument(0)], site.span)
            }
            _ => Expr::new(op.clone(), (0..arguments).map(argument), site.span),
        };
        Template { op: op.clone(), code }
    }

    pub fn fold(&self) -> Option<Fold> {
        if let Op::Builtin(builtin) = self.op { builtin.fold } else { None }
    }
}
