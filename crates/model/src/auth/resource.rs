//! What can be granted, and on what.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Permission {
    Create,
    Alter,
    Drop,
    Select,
    Modify,
    Authorize,
    Describe,
    Execute,
    Unmask,
    SelectMasked,
}

pub type Permissions = BTreeSet<Permission>;

impl Permission {
    pub const ALL: [Self; 10] = {
        use Permission::*;
        [Create, Alter, Drop, Select, Modify, Authorize, Describe, Execute, Unmask, SelectMasked]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Alter => "ALTER",
            Self::Drop => "DROP",
            Self::Select => "SELECT",
            Self::Modify => "MODIFY",
            Self::Authorize => "AUTHORIZE",
            Self::Describe => "DESCRIBE",
            Self::Execute => "EXECUTE",
            Self::Unmask => "UNMASK",
            Self::SelectMasked => "SELECT_MASKED",
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A permission on one of these holds for all that have it among their [parents](Self::parent).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Resource {
    AllKeyspaces,
    Keyspace(String),
    AllTablesIn(String),
    /// Its keyspace and its name.
    Table(String, String),
    AllRoles,
    Role(String),
    /// No function needs a permission, since all are built in. These are kept so that scripts of grants carry over.
    AllFunctions,
    AllFunctionsIn(String),
    /// The ADMIN verbs, which do what Cassandra's MBeans do.
    AllMBeans,
}

impl Resource {
    pub fn table(keyspace: &str, name: &str) -> Self {
        Self::Table(keyspace.into(), name.into())
    }

    pub fn parent(&self) -> Option<Self> {
        match self {
            Self::Table(keyspace, _) => Some(Self::AllTablesIn(keyspace.clone())),
            Self::AllTablesIn(keyspace) => Some(Self::Keyspace(keyspace.clone())),
            Self::Keyspace(_) => Some(Self::AllKeyspaces),
            Self::Role(_) => Some(Self::AllRoles),
            Self::AllFunctionsIn(_) => Some(Self::AllFunctions),
            Self::AllKeyspaces | Self::AllRoles | Self::AllFunctions | Self::AllMBeans => None,
        }
    }

    /// Itself, and then each of its parents.
    pub fn chain(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    pub fn keyspace(&self) -> Option<&str> {
        match self {
            Self::Keyspace(name) | Self::AllTablesIn(name) | Self::Table(name, _) | Self::AllFunctionsIn(name) => {
                Some(name)
            }
            Self::AllKeyspaces | Self::AllRoles | Self::Role(_) | Self::AllFunctions | Self::AllMBeans => None,
        }
    }

    /// All that can be granted on it.
    pub fn permissions(&self) -> Permissions {
        use Permission::*;
        match self {
            Self::AllKeyspaces | Self::Keyspace(_) | Self::AllTablesIn(_) => {
                [Create, Alter, Drop, Select, Modify, Authorize, Unmask, SelectMasked].into()
            }
            Self::Table(..) => [Alter, Drop, Select, Modify, Authorize, Unmask, SelectMasked].into(),
            Self::AllRoles => [Create, Alter, Drop, Authorize, Describe].into(),
            Self::Role(_) => [Alter, Drop, Authorize, Describe].into(),
            Self::AllFunctions | Self::AllFunctionsIn(_) => [Create, Alter, Drop, Authorize, Execute].into(),
            Self::AllMBeans => [Select, Modify, Authorize, Describe, Execute].into(),
        }
    }

    /// Its name in `system_auth`.
    pub fn path(&self) -> String {
        match self {
            Self::AllKeyspaces => "data".into(),
            Self::Keyspace(name) => format!("data/{name}"),
            Self::AllTablesIn(keyspace) => format!("data/{keyspace}/*"),
            Self::Table(keyspace, name) => format!("data/{keyspace}/{name}"),
            Self::AllRoles => "roles".into(),
            Self::Role(name) => format!("roles/{name}"),
            Self::AllFunctions => "functions".into(),
            Self::AllFunctionsIn(keyspace) => format!("functions/{keyspace}"),
            Self::AllMBeans => "mbean".into(),
        }
    }
}

/// As errors and LIST show it.
impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AllKeyspaces => write!(f, "<all keyspaces>"),
            Self::Keyspace(name) => write!(f, "<keyspace {name}>"),
            Self::AllTablesIn(keyspace) => write!(f, "<all tables in {keyspace}>"),
            Self::Table(keyspace, name) => write!(f, "<table {keyspace}.{name}>"),
            Self::AllRoles => write!(f, "<all roles>"),
            Self::Role(name) => write!(f, "<role {name}>"),
            Self::AllFunctions => write!(f, "<all functions>"),
            Self::AllFunctionsIn(keyspace) => write!(f, "<all functions in {keyspace}>"),
            Self::AllMBeans => write!(f, "<all mbeans>"),
        }
    }
}
