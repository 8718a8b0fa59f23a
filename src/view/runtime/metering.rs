//! The resources that a run may use. Reading the ledger grants fuel, up to a quota based on the logs' size.

use wasmtime::ResourceLimiter;

use super::RunMode;
use super::error::ViewError;
use crate::util::limits::{KIB, MIB};

/// Enough for an interpreter to convert a byte into objects, and for the plugin to process them.
const FUEL_GRANTED_PER_BYTE: u64 = 300;
/// Fuel consumed per byte of host work that the read quota does not cover.
const FUEL_COST_PER_BYTE: u64 = 8;
/// Added to the size of every host call.
const CALL_OVERHEAD_BYTES: u64 = 256;
/// The read quota is this multiple of the size of the loaded logs plus `READ_QUOTA_BASE_BYTES`.
const READ_QUOTA_FACTOR: u64 = 4;
const READ_QUOTA_BASE_BYTES: u64 = 256 * KIB as u64;
const HOOK_READ_QUOTA_BYTES: u64 = 8 * MIB as u64;
const MAX_INSTANCE_COUNT: usize = 100;
const MAX_MEMORY_COUNT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::view) struct ResourceLimits {
    pub(in crate::view) fuel: u64,
    /// The total of all memories and tables.
    pub(in crate::view) memory_bytes: usize,
    pub(in crate::view) output_bytes: usize,
}

impl ResourceLimits {
    pub(in crate::view) const PLUGIN_DEFAULT: Self =
        Self { fuel: 1_000_000_000, memory_bytes: 256 * MIB, output_bytes: 32 * MIB };
    /// The digest of a log that is never pruned grows with the log.
    pub(in crate::view) const BUILTIN: Self =
        Self { fuel: 20_000_000_000, memory_bytes: 2048 * MIB, output_bytes: 1024 * MIB };
}

#[derive(Debug)]
pub(super) struct ResourceMeter {
    limits: ResourceLimits,
    run_mode: RunMode,
    memory_bytes: usize,
    bytes_read: u64,
    fuel_granted: u64,
}

impl ResourceMeter {
    pub(super) fn new(limits: ResourceLimits, run_mode: RunMode) -> Self {
        Self { limits, run_mode, memory_bytes: 0, bytes_read: 0, fuel_granted: 0 }
    }

    pub(super) fn get_memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    pub(super) fn get_fuel_used(&self, remaining_fuel: u64) -> u64 {
        self.limits.fuel.saturating_add(self.fuel_granted).saturating_sub(remaining_fuel)
    }

    pub(super) fn reset_read_quota(&mut self) {
        self.bytes_read = 0;
        self.fuel_granted = 0;
    }

    pub(super) fn create_fuel_error(&self) -> ViewError {
        ViewError::FuelExhausted { fuel: self.limits.fuel }
    }

    /// Returns the fuel that remains after a host call read `byte_count` bytes of the ledger.
    pub(super) fn account_host_read(
        &mut self,
        remaining_fuel: u64,
        byte_count: usize,
        loaded_log_bytes: u64,
    ) -> Result<u64, ViewError> {
        self.bytes_read += byte_count as u64 + CALL_OVERHEAD_BYTES;
        if self.bytes_read > self.get_read_quota_bytes(loaded_log_bytes) {
            return self.account_host_work(remaining_fuel, byte_count);
        }
        let fuel_granted = byte_count as u64 * FUEL_GRANTED_PER_BYTE;
        self.fuel_granted += fuel_granted;
        Ok(remaining_fuel.saturating_add(fuel_granted))
    }

    /// Returns the fuel that remains after a host call processed `byte_count` bytes. Every call has a
    /// cost, so that a loop of calls runs out of fuel.
    pub(super) fn account_host_work(&self, remaining_fuel: u64, byte_count: usize) -> Result<u64, ViewError> {
        let cost = (byte_count as u64).saturating_add(CALL_OVERHEAD_BYTES).saturating_mul(FUEL_COST_PER_BYTE);
        remaining_fuel.checked_sub(cost).ok_or_else(|| self.create_fuel_error())
    }

    fn get_read_quota_bytes(&self, loaded_log_bytes: u64) -> u64 {
        let quota_bytes = READ_QUOTA_FACTOR * (loaded_log_bytes + READ_QUOTA_BASE_BYTES);
        match self.run_mode {
            RunMode::Command => quota_bytes,
            RunMode::Hook => quota_bytes.min(HOOK_READ_QUOTA_BYTES),
        }
    }

    fn account_memory_growth(&mut self, byte_count: usize) -> Result<(), ViewError> {
        self.memory_bytes = self.memory_bytes.saturating_add(byte_count);
        if self.memory_bytes > self.limits.memory_bytes {
            return Err(ViewError::MemoryLimitExceeded { max_bytes: self.limits.memory_bytes });
        }
        Ok(())
    }
}

impl ResourceLimiter for ResourceMeter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.account_memory_growth(desired.saturating_sub(current))?;
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.account_memory_growth(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))?;
        Ok(true)
    }

    fn instances(&self) -> usize {
        MAX_INSTANCE_COUNT
    }

    fn memories(&self) -> usize {
        MAX_MEMORY_COUNT
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    const FUEL: u64 = ResourceLimits::PLUGIN_DEFAULT.fuel;
    const LARGE_LOG_BYTES: u64 = 100 * MIB as u64;

    fn create_meter(run_mode: RunMode) -> ResourceMeter {
        ResourceMeter::new(ResourceLimits::PLUGIN_DEFAULT, run_mode)
    }

    #[test]
    fn read_within_quota_grants_fuel() {
        let mut meter = create_meter(RunMode::Command);
        let remaining_fuel = meter.account_host_read(FUEL, 10, 0).unwrap();
        assert_eq!(remaining_fuel, FUEL + 3000);
        assert_eq!(meter.get_fuel_used(remaining_fuel - 7), 7);
    }

    #[test]
    fn read_over_quota_consumes_fuel() {
        assert!(create_meter(RunMode::Command).account_host_read(FUEL, MIB, 0).unwrap() < FUEL);
    }

    #[test]
    fn hook_has_lower_read_quota_than_command() {
        assert!(
            create_meter(RunMode::Command).account_host_read(FUEL, 9 * MIB, LARGE_LOG_BYTES).unwrap() > FUEL
        );
        assert!(
            create_meter(RunMode::Hook).account_host_read(FUEL, 9 * MIB, LARGE_LOG_BYTES).unwrap() < FUEL
        );
    }

    #[test]
    fn empty_host_call_can_exhaust_fuel() {
        assert_matches!(
            create_meter(RunMode::Command).account_host_work(1, 0),
            Err(ViewError::FuelExhausted { .. })
        );
    }

    #[test]
    fn memory_limit_applies_to_total_growth() {
        let mut meter = create_meter(RunMode::Command);
        meter.account_memory_growth(256 * MIB).unwrap();
        assert_matches!(meter.account_memory_growth(1), Err(ViewError::MemoryLimitExceeded { .. }));
    }
}
