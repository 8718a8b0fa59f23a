//! The cached merge verdicts of a project's workstreams.
//!
//! ```text
//! checksum | table | verdict, verdict, …
//! ```
//!
//! A hook needs the merge time of thousands of workstreams, and the rest of only a few verdicts. So the table has
//! the times, and a verdict is decoded on demand.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::hub::Hub;
use crate::git::own_commits::BranchTip;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::util::error::Result;
use crate::util::fs::{read_bounded, write_atomic};

/// Change this with any change to the layout or to the detection of merges.
const CHECKSUM_SEED: u64 = u64::from_le_bytes(*b"drmerge2");

/// A hash of a workstream's id, so that loading the table allocates no strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct WorkstreamHash([u8; 8]);

impl WorkstreamHash {
    fn from_id(workstream_id: &WorkstreamId) -> Self {
        Self(xxh3_64(workstream_id.as_str().as_bytes()).to_le_bytes())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MergeVerdict {
    pub(crate) aliases: Vec<WorkstreamId>,
    /// Set if the branch no longer has the name in the workstream's record.
    pub(crate) renamed_branch: Option<String>,
    /// A hash of everything that `tip` was derived from.
    pub(crate) input_hash: u64,
    pub(crate) tip: Option<BranchTip>,
    /// `None` until `tip` has been compared with the default branch.
    pub(crate) default_hash: Option<u64>,
    /// `None` if the branch is not merged, or another machine reported the merge.
    pub(crate) merge_commit_sha: Option<String>,
    /// In Unix milliseconds. `None` if the branch is not merged.
    pub(crate) merge_time: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct VerdictEntry {
    merge_time: Option<i64>,
    /// The location of the verdict in `MergeCache::verdict_bytes`.
    byte_range: Range<u32>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct VerdictTable {
    entries: HashMap<WorkstreamHash, VerdictEntry>,
    current_hash_by_alias: HashMap<WorkstreamHash, WorkstreamHash>,
    /// The tips of the default branch that each `MergeVerdict::default_hash` stands for.
    default_shas_by_hash: BTreeMap<u64, Vec<String>>,
}

#[derive(Debug, Default)]
pub(crate) struct MergeCache {
    table: VerdictTable,
    verdict_bytes: Vec<u8>,
    /// The verdicts that were set since loading. They take precedence over `verdict_bytes`.
    new_verdicts: HashMap<WorkstreamHash, MergeVerdict>,
    is_changed: bool,
}

impl MergeCache {
    /// Returns an empty cache if the file is missing or corrupt.
    pub(crate) fn load(hub: &Hub, project_key: &ProjectKey) -> Self {
        match read_bounded(&hub.get_merge_cache_path(project_key), usize::MAX) {
            Ok(Some(bytes)) => Self::from_bytes(bytes).unwrap_or_default(),
            _ => Self::default(),
        }
    }

    fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let (checksum, payload) = bytes.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64_with_seed(payload, CHECKSUM_SEED) {
            return None;
        }
        let (table, verdict_bytes) = postcard::take_from_bytes(payload).ok()?;
        let verdict_offset = bytes.len() - verdict_bytes.len();
        bytes.drain(..verdict_offset);
        Some(Self { table, verdict_bytes: bytes, ..Self::default() })
    }

    pub(crate) fn save_if_changed(&self, hub: &Hub, project_key: &ProjectKey) -> Result<()> {
        if !self.is_changed {
            return Ok(());
        }
        write_atomic(&hub.get_merge_cache_path(project_key), &self.to_bytes()?)
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut table = VerdictTable::default();
        let mut verdict_bytes = Vec::new();
        for &hash in self.table.entries.keys() {
            let Some(verdict) = self.read_verdict(hash) else {
                continue;
            };
            let start_offset = u32::try_from(verdict_bytes.len())?;
            verdict_bytes.extend(postcard::to_vec(&verdict)?);
            let byte_range = start_offset..u32::try_from(verdict_bytes.len())?;
            table.insert_entry(hash, &verdict, byte_range);
            if let Some(default_hash) = verdict.default_hash
                && let Some(shas) = self.table.default_shas_by_hash.get(&default_hash)
            {
                table.default_shas_by_hash.entry(default_hash).or_insert_with(|| shas.clone());
            }
        }
        let payload = [postcard::to_vec(&table)?, verdict_bytes].concat();
        let checksum = xxh3_64_with_seed(&payload, CHECKSUM_SEED).to_le_bytes();
        Ok([&checksum[..], &payload].concat())
    }

    /// Returns the same hash for a workstream's id and for each of its aliases.
    pub(crate) fn get_current_hash(&self, id_or_alias: &WorkstreamId) -> WorkstreamHash {
        let hash = WorkstreamHash::from_id(id_or_alias);
        self.table.current_hash_by_alias.get(&hash).copied().unwrap_or(hash)
    }

    pub(crate) fn find_merge_time(&self, id_or_alias: &WorkstreamId) -> Option<i64> {
        self.table.entries.get(&self.get_current_hash(id_or_alias))?.merge_time
    }

    pub(crate) fn find_verdict(&self, workstream_id: &WorkstreamId) -> Option<MergeVerdict> {
        self.read_verdict(WorkstreamHash::from_id(workstream_id))
    }

    fn read_verdict(&self, hash: WorkstreamHash) -> Option<MergeVerdict> {
        let Range { start, end } = self.table.entries.get(&hash)?.byte_range;
        if let Some(verdict) = self.new_verdicts.get(&hash) {
            return Some(verdict.clone());
        }
        postcard::from_bytes(self.verdict_bytes.get(start as usize..end as usize)?).ok()
    }

    pub(crate) fn set_verdict(&mut self, workstream_id: &WorkstreamId, verdict: MergeVerdict) {
        if self.find_verdict(workstream_id).as_ref() == Some(&verdict) {
            return;
        }
        self.remove_verdict(workstream_id);
        let hash = WorkstreamHash::from_id(workstream_id);
        self.table.insert_entry(hash, &verdict, Range::default());
        self.new_verdicts.insert(hash, verdict);
        self.is_changed = true;
    }

    pub(crate) fn remove_verdict(&mut self, workstream_id: &WorkstreamId) {
        self.remove_entry(WorkstreamHash::from_id(workstream_id));
    }

    /// Removes the verdicts of all other workstreams.
    pub(crate) fn retain_verdicts(&mut self, workstream_ids: &[&WorkstreamId]) {
        let retained_hashes: HashSet<WorkstreamHash> =
            workstream_ids.iter().map(|id| WorkstreamHash::from_id(id)).collect();
        let mut removed_hashes: Vec<WorkstreamHash> = self.table.entries.keys().copied().collect();
        removed_hashes.retain(|hash| !retained_hashes.contains(hash));
        for hash in removed_hashes {
            self.remove_entry(hash);
        }
    }

    fn remove_entry(&mut self, hash: WorkstreamHash) {
        let Some(verdict) = self.read_verdict(hash) else {
            return;
        };
        for alias in &verdict.aliases {
            self.table.current_hash_by_alias.remove(&WorkstreamHash::from_id(alias));
        }
        self.table.entries.remove(&hash);
        self.is_changed = true;
    }

    pub(crate) fn get_default_shas_by_hash(&self) -> &BTreeMap<u64, Vec<String>> {
        &self.table.default_shas_by_hash
    }

    /// The entry is saved only if a verdict has `default_hash`.
    pub(crate) fn set_default_shas(&mut self, default_hash: u64, shas: Vec<String>) {
        self.table.default_shas_by_hash.insert(default_hash, shas);
    }
}

impl VerdictTable {
    fn insert_entry(&mut self, hash: WorkstreamHash, verdict: &MergeVerdict, byte_range: Range<u32>) {
        self.entries.insert(hash, VerdictEntry { merge_time: verdict.merge_time, byte_range });
        for alias in &verdict.aliases {
            self.current_hash_by_alias.insert(WorkstreamHash::from_id(alias), hash);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_verdict(alias: &str, merge_time: i64) -> MergeVerdict {
        let aliases = vec![WorkstreamId::new(alias)];
        MergeVerdict { aliases, merge_time: Some(merge_time), default_hash: Some(7), ..Default::default() }
    }

    fn reload_cache(cache: &MergeCache) -> MergeCache {
        MergeCache::from_bytes(cache.to_bytes().unwrap()).unwrap()
    }

    #[test]
    fn saved_cache_combines_loaded_and_new_verdicts() {
        let [kept_id, changed_id, removed_id] = ["kept", "changed", "removed"].map(WorkstreamId::new);
        let mut cache = MergeCache::default();
        cache.set_verdict(&kept_id, create_verdict("kept-alias", 1));
        cache.set_verdict(&changed_id, create_verdict("old-alias", 2));
        cache.set_verdict(&removed_id, create_verdict("removed-alias", 3));
        cache.set_default_shas(7, vec!["used".to_owned()]);
        cache.set_default_shas(8, vec!["unused".to_owned()]);

        let mut cache = reload_cache(&cache);
        cache.set_verdict(&changed_id, create_verdict("new-alias", 4));
        cache.retain_verdicts(&[&kept_id, &changed_id]);

        for cache in [&reload_cache(&cache), &cache] {
            assert_eq!(cache.find_verdict(&kept_id), Some(create_verdict("kept-alias", 1)));
            assert_eq!(cache.find_verdict(&removed_id), None);
            assert_eq!(cache.find_merge_time(&WorkstreamId::new("new-alias")), Some(4));
            assert_eq!(cache.find_merge_time(&WorkstreamId::new("old-alias")), None);
            assert_eq!(cache.get_default_shas_by_hash().keys().collect::<Vec<_>>(), [&7]);
        }
    }

    #[test]
    fn corrupt_cache_is_rejected() {
        let mut cache = MergeCache::default();
        cache.set_verdict(&WorkstreamId::new("task"), create_verdict("alias", 1));
        let mut bytes = cache.to_bytes().unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        assert!(MergeCache::from_bytes(bytes).is_none());
    }
}
