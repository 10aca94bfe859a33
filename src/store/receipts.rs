//! Writing a receipt. It is either committed or removed again, so that no note ever counts as
//! acknowledged in this checkout alone.

use std::fs;

use super::committed::{is_committed, left_out};
use super::error::AppendFailed;
use super::intents::IntentKind;
use super::task_file::TaskFile;
use super::writer::Writer;
use crate::model::NoteId;
use crate::model::inbox::{self, Inbox, Receipt};
use crate::report::{Error, Explain, Result};

#[derive(Debug, thiserror::Error)]
#[error("{commit}; and the receipt could not be taken out again: {rollback}")]
pub struct RollbackFailed {
    id: NoteId,
    commit: Error,
    rollback: Error,
}

impl Explain for RollbackFailed {
    fn reason(&self) -> String {
        format!("rollback-failed:{}", self.id)
    }

    fn hint(&self) -> Option<String> {
        let hint = "taskpost still counts these notes as unread, and its next write removes the \
                    receipt from the file";
        Some(hint.into())
    }
}

impl Writer<'_> {
    /// Appends and commits the receipt that `make` returns for the task's inbox, if any. If the
    /// commit fails, the receipt is removed from the file again.
    pub fn add_receipt(
        &self,
        file: &TaskFile,
        make: impl FnOnce(&Inbox) -> Result<Option<Receipt>>,
    ) -> Result<Option<Receipt>> {
        let mut mutex = self.lock_task(&file.id)?;
        let old = file.read()?;
        let Some(receipt) = make(&Inbox::parse(&old))? else { return Ok(None) };
        let kind = IntentKind::Receipt(receipt.id.clone());
        let intent = file.intent(kind);
        let intent = self.intents.add(&intent).map_err(AppendFailed)?;

        let written = file.append(&old, &inbox::receipt_block(&receipt));
        // The commit may take longer than aitasks waits to write a gate record.
        mutex.release_gate();
        let subject = format!("ait: Record note read receipt for {}", file.id.marker());
        let outcome =
            written.and_then(|()| self.try_commit(&[&file.relative_path], &subject)?.into_result());
        drop(mutex);

        let outcome = if is_committed(&self.reader, file, &receipt.id)? {
            Ok(Some(receipt))
        } else {
            let commit = outcome.err().unwrap_or_else(left_out);
            if let Err(rollback) = self.remove_receipt(file, &receipt.id) {
                return Err(RollbackFailed { id: receipt.id, commit, rollback }.into());
            }
            Err(commit)
        };
        // Readers ignore the receipt for as long as its intent exists, so a failed removal is tried
        // once more.
        let _ = fs::remove_file(&intent).or_else(|_| fs::remove_file(&intent));
        outcome
    }

    pub(super) fn remove_receipt(&self, file: &TaskFile, receipt: &NoteId) -> Result<()> {
        let _mutex = self.lock_task(&file.id)?;
        inbox::remove(&file.read()?, receipt).map_or(Ok(()), |bytes| file.replace(&bytes))
    }
}
