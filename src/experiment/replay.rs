//! Runs code under a script of choices, up to the first choice that the script does not hold.

use crate::chance::chooser::{Chooser, Grain, Replay, Request};
use crate::diagnostic::{Result, Signal, Span};
use crate::eval::Walker;
use crate::value::Value;

pub enum Attempt {
    /// `None` if `given` rejected the run.
    Ended(Option<Value>),
    Needs(Choice),
}

pub struct Choice {
    pub request: Request,
    pub span: Span,
    /// As in `Replay`.
    pub piece: Option<&'static str>,
}

pub fn attempt<'a>(
    walker: &mut Walker<'a>,
    grain: Grain,
    script: &[Value],
    code: impl FnOnce(&mut Walker<'a>) -> Result<Value>,
) -> Result<Attempt> {
    let replay = Replay { grain, script: script.to_vec(), ..Replay::default() };
    let outer = std::mem::replace(&mut walker.chooser, Chooser::Replaying(replay));
    let result = code(walker);
    match (result, std::mem::replace(&mut walker.chooser, outer)) {
        (Ok(value), _) => Ok(Attempt::Ended(Some(value))),
        (Err(stop), _) if stop.is(Signal::Rejected) => Ok(Attempt::Ended(None)),
        (Err(stop), Chooser::Replaying(Replay { request: Some(request), piece, .. })) => {
            Ok(Attempt::Needs(Choice { request, span: stop.span.unwrap_or_default(), piece }))
        }
        (Err(failure), _) => Err(failure),
    }
}
