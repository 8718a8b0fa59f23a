//! Runs work in threads of its own, if it mostly waits or runs views. Other work uses rayon's pool instead.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// More threads gain little, since they contend for the address space of the process.
const MAX_WORKER_COUNT: usize = 4;

/// Returns 1 if the number is unknown.
pub(crate) fn count_cpus() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs both functions concurrently.
pub(crate) fn join_threads<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let first_handle = scope.spawn(first);
        let second_result = second();
        (first_handle.join().unwrap_or_else(|payload| resume_unwind(payload)), second_result)
    })
}

/// Calls `function` on each of `items` in a thread for each, and returns the results in order.
pub(crate) fn map_in_threads<T: Sync, R: Send>(items: &[T], function: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let mut handles = Vec::new();
        for item in items {
            handles.push(scope.spawn(|| function(item)));
        }
        let mut results = Vec::new();
        for handle in handles {
            results.push(handle.join().unwrap_or_else(|payload| resume_unwind(payload)));
        }
        results
    })
}

/// Calls `function` on each of `items`, in at most one thread for each CPU, and returns the results in order.
///
/// A thread of rayon's pool would start another item while it waits inside one, on the same stack.
pub(crate) fn map_in_workers<T: Sync, R: Send + Sync>(
    items: &[T],
    function: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let worker_count = count_cpus().min(MAX_WORKER_COUNT).min(items.len());
    let slots: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next_index = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 1..worker_count {
            // If a thread cannot start, the others process its items.
            let _ = thread::Builder::new()
                .spawn_scoped(scope, || fill_slots(items, &slots, &next_index, &function));
        }
        fill_slots(items, &slots, &next_index, &function);
    });
    slots.into_iter().filter_map(OnceLock::into_inner).collect()
}

fn fill_slots<T, R>(
    items: &[T],
    slots: &[OnceLock<R>],
    next_index: &AtomicUsize,
    function: &impl Fn(&T) -> R,
) {
    loop {
        let index = next_index.fetch_add(1, Ordering::Relaxed);
        let Some(item) = items.get(index) else {
            return;
        };
        slots[index].get_or_init(|| function(item));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_in_workers_returns_every_result_in_order() {
        for item_count in [0, 1, 1000] {
            let items: Vec<u32> = (0..item_count).collect();
            let expected: Vec<String> = items.iter().map(u32::to_string).collect();
            assert_eq!(map_in_workers(&items, u32::to_string), expected);
        }
    }
}
