//! Empties the inventory.

use std::ops::ControlFlow;

use super::{
    delta::{TOTALS, Totals},
    shadow::SHADOWS,
};
use crate::store::{Access, Store, StoreError, Table};

impl Store {
    /// Deletes the inventory, and says how many calls it held. Approvals, the totals of limits
    /// and the audit log stay. Guards may be running, and go on counting. This blocks.
    ///
    /// # Errors
    /// When the store cannot be written. Nothing is deleted then.
    pub fn reset_inventory(&self) -> Result<u64, StoreError> {
        let mut calls = 0;
        let keys = || [TOTALS, SHADOWS].map(|name| (Table::Meta, name.to_owned())).into();
        self.transact(self.scope(Access::Write, keys), |records| {
            for table in [Table::Actions, Table::Listed, Table::Rules] {
                let mut names = Vec::new();
                records.scan_text_from(table, "", |name, _| {
                    names.push(name.to_owned());
                    ControlFlow::Continue(())
                })?;
                names.iter().try_for_each(|name| records.delete(table, name))?;
            }
            records.delete(Table::Meta, SHADOWS)?;
            let totals: Totals = records.get(Table::Meta, TOTALS)?.unwrap_or_default();
            calls = totals.calls;
            let resets = totals.resets.wrapping_add(1);
            records.put(Table::Meta, TOTALS, &Totals { resets, ..Totals::default() })
        })?;
        Ok(calls)
    }
}
