//! Submitted work, and the way back for its result.

use futures_channel::oneshot;

use crate::store::{StoreError, Transaction};

/// Work that runs once, and whose value is held back until its transaction has committed.
pub(in crate::store) struct Task<W, T> {
    work: Option<W>,
    value: Option<T>,
}

impl<T, W: FnOnce(&mut dyn Transaction) -> Result<T, StoreError>> Task<W, T> {
    pub(in crate::store) fn new(work: W) -> Self {
        Self { work: Some(work), value: None }
    }

    pub(in crate::store) fn run(
        &mut self,
        records: &mut dyn Transaction,
    ) -> Result<(), StoreError> {
        let work = self.work.take().ok_or_else(|| StoreError::failed("a transaction ran twice"))?;
        self.value = Some(work(records)?);
        Ok(())
    }

    pub(in crate::store) fn finish(
        self,
        committed: Result<(), StoreError>,
    ) -> Result<T, StoreError> {
        committed?;
        self.value.ok_or_else(|| StoreError::failed("a transaction did not run"))
    }
}

pub(in crate::store) trait Job: Send {
    fn run(&mut self, records: &mut dyn Transaction) -> Result<(), StoreError>;
    fn finish(self: Box<Self>, committed: Result<(), StoreError>);
}

pub(in crate::store) struct Submitted<W, T> {
    pub(in crate::store) task: Task<W, T>,
    pub(in crate::store) reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T: Send, W> Job for Submitted<W, T>
where
    W: FnOnce(&mut dyn Transaction) -> Result<T, StoreError> + Send,
{
    fn run(&mut self, records: &mut dyn Transaction) -> Result<(), StoreError> {
        self.task.run(records)
    }

    fn finish(self: Box<Self>, committed: Result<(), StoreError>) {
        // The caller may have stopped waiting.
        drop(self.reply.send(self.task.finish(committed)));
    }
}
