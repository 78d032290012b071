//! Reads and writes records within a PostgreSQL transaction.

use std::sync::Arc;

use tokio_postgres::Statement;

use super::session::ClientThread;
use crate::store::{Access, StoreError, Table, Transaction, backend::Visit};

const GET: &str = "SELECT record FROM gavel_records WHERE kind = $1 AND name = $2";
const PUT: &str = "INSERT INTO gavel_records (kind, name, record) VALUES ($1, $2, $3)
    ON CONFLICT (kind, name) DO UPDATE SET record = excluded.record";
const DELETE: &str = "DELETE FROM gavel_records WHERE kind = $1 AND name = $2";
const SCAN: &str = "SELECT name, record FROM gavel_records WHERE kind = $1 AND name >= $2
    ORDER BY name LIMIT $3";
/// Most scans stop after a few rows, so pages start small and grow.
const FIRST_PAGE: u16 = 8;
const LARGEST_PAGE: u16 = 512;

pub(super) struct Statements {
    get: Statement,
    put: Statement,
    delete: Statement,
    scan: Statement,
}

impl Statements {
    pub(super) fn prepare(session: &mut ClientThread) -> Result<Self, StoreError> {
        let mut prepare = |sql| session.ask(async |client| client.prepare(sql).await);
        Ok(Self {
            get: prepare(GET)?,
            put: prepare(PUT)?,
            delete: prepare(DELETE)?,
            scan: prepare(SCAN)?,
        })
    }
}

pub(super) struct Records<'a> {
    pub(super) session: &'a mut ClientThread,
    pub(super) statements: &'a Statements,
    pub(super) access: Access,
}

impl Transaction for Records<'_> {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError> {
        let get = &self.statements.get;
        self.session.ask(async |client| {
            let row = client.query_opt(get, &[&table.name(), &key.as_bytes()]).await?;
            row.map(|row| row.try_get(0)).transpose()
        })
    }

    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError> {
        self.access.check_writes()?;
        let (client, put, key) =
            (Arc::clone(&self.session.client), self.statements.put.clone(), Vec::from(key));
        self.session.tell(async move { client.execute(&put, &[&table.name(), &key, &text]).await })
    }

    fn delete(&mut self, table: Table, key: &str) -> Result<(), StoreError> {
        self.access.check_writes()?;
        let (client, delete, key) =
            (Arc::clone(&self.session.client), self.statements.delete.clone(), Vec::from(key));
        self.session.tell(async move { client.execute(&delete, &[&table.name(), &key]).await })
    }

    fn visit(
        &mut self,
        table: Table,
        start: &str,
        visit: &mut Visit<'_>,
    ) -> Result<(), StoreError> {
        let (scan, mut start, mut page) = (&self.statements.scan, Vec::from(start), FIRST_PAGE);
        loop {
            let rows = self.session.ask(async |client| {
                client.query(scan, &[&table.name(), &start, &i64::from(page)]).await
            })?;
            for row in &rows {
                start = row.try_get(0).map_err(StoreError::failed)?;
                let text = row.try_get(1).map_err(StoreError::failed)?;
                if visit(&String::from_utf8_lossy(&start), text)?.is_break() {
                    return Ok(());
                }
            }
            if rows.len() < page.into() {
                return Ok(());
            }
            // The least key after the last one.
            start.push(0);
            page = LARGEST_PAGE.min(page * 4);
        }
    }
}
