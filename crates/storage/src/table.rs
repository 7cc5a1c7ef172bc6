/// A named set of rows with its indexes. The pipeline declares the tables; a back end only creates them.
#[derive(Debug, PartialEq, Eq)]
pub struct Table {
    /// Lower-case letters and underscores.
    pub name: &'static str,
    pub kind: TableKind,
    /// Each row has at most one value per index.
    pub indexes: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    /// Written under a lease. A change closes one version of a row and opens another.
    Revisioned,
    /// Changed in place, outside the tenant's history: receipts, keys, acknowledgements.
    Records,
}

/// A row to be written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// Any text of up to 600 bytes without control characters.
    pub key: String,
    /// One for each of the table's indexes, in the same order. `None` leaves the row out of that index.
    pub index_values: Vec<Option<String>>,
    /// JSON text. A back end never looks inside it.
    pub body: String,
}
