//! Asking for memory before it is needed, so that cache misses overlap instead of coming one after another.

use prefetch_index::prefetch_index;

const LINE_BYTES: usize = 64;
/// Further than this, the processor has noticed that it is reading in sequence.
const MAX_BYTES: usize = 4096;

/// Starts to bring the first of `items` into the processor's cache, and does not wait for them.
#[inline]
pub fn prefetch<T>(items: &[T]) {
    let end = items.len().min(MAX_BYTES / size_of::<T>());
    (0..end).step_by((LINE_BYTES / size_of::<T>()).max(1)).for_each(|at| prefetch_index(items, at));
    if let Some(last) = end.checked_sub(1) {
        prefetch_index(items, last);
    }
}
