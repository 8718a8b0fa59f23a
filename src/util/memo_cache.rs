//! A map of values that are computed on first use.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::Result;

#[derive(Debug)]
pub(crate) struct MemoCache<K, V> {
    values: Mutex<BTreeMap<K, V>>,
}

impl<K, V> Default for MemoCache<K, V> {
    fn default() -> Self {
        Self { values: Mutex::default() }
    }
}

impl<K: Clone + Ord, V: Clone> MemoCache<K, V> {
    /// Errors are not cached. The lock is not held during `compute`, which may therefore use this cache.
    pub(crate) fn get_or_try_insert_with(&self, key: &K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(value) = self.lock_values().get(key) {
            return Ok(value.clone());
        }
        let value = compute()?;
        Ok(self.lock_values().entry(key.clone()).or_insert(value).clone())
    }

    pub(crate) fn list_values(&self) -> Vec<V> {
        self.lock_values().values().cloned().collect()
    }

    fn lock_values(&self) -> MutexGuard<'_, BTreeMap<K, V>> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
