//! Reading a catalog as the gateway does.

use std::path::Path;

use mcp_gateway::ToolList;

use super::catalogs::read_catalog;
use crate::error::Error;
use crate::output::warn;

/// Warns of each tool that is left out.
pub(crate) fn read_tool_list(path: &Path) -> Result<ToolList, Error> {
    let list = ToolList::from_catalog(&read_catalog(path)?)
        .map_err(|cause| Error::Catalog { path: path.to_owned(), cause: cause.to_owned() })?;
    list.flaws().iter().for_each(|flaw| warn(format_args!("{}: {flaw}", path.display())));
    Ok(list)
}
