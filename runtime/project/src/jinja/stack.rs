//! The engine compiles a chain such as `a + b + c + ...` by recursion, so a long tag needs a large stack.

use minijinja::{Error, ErrorKind};

/// The maximum length of a tag's contents, in bytes.
const MAX_TAG: usize = 128 << 10;
/// The stack size needed per byte of a tag. `BASE_STACK` is the engine's fixed requirement.
const STACK_PER_BYTE: usize = 2 << 10;
const BASE_STACK: usize = 1 << 20;

/// Returns the length of the longest tag in `template`. Fails if it exceeds `MAX_TAG`.
pub(super) fn longest_tag(template: &str) -> Result<usize, Error> {
    let lengths = |open, close| template.split(open).skip(1).filter_map(move |tag: &str| tag.find(close));
    match lengths("{{", "}}").chain(lengths("{%", "%}")).max().unwrap_or(0) {
        length @ ..=MAX_TAG => Ok(length),
        _ => Err(Error::new(ErrorKind::SyntaxError, format!("a tag is longer than {} KB", MAX_TAG >> 10))),
    }
}

/// Runs `work` with enough stack for a tag of `longest_tag` bytes.
pub(super) fn run_with_stack<T>(longest_tag: usize, work: impl FnOnce() -> T) -> T {
    let bytes = BASE_STACK + longest_tag * STACK_PER_BYTE;
    stacker::maybe_grow(bytes, bytes, work)
}
