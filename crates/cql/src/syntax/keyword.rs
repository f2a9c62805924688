//! CQL's keywords, and what else each may be used as.

use model::CqlType;

/// Where a keyword may stand for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Nowhere.
    Reserved,
    /// For anything but a user type.
    NativeType,
    /// For anything but a user type or a function, since it has a syntax of its own.
    Special,
    /// Anywhere.
    Plain,
}

macro_rules! keywords {
    ($($class:ident { $($name:ident = $spelling:pat,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($($name,)*)* }

        impl Keyword {
            #[inline]
            pub fn from_lowercase(word: &[u8]) -> Option<Self> {
                match word { $($($spelling => Some(Self::$name),)*)* _ => None }
            }

            #[inline]
            pub fn class(self) -> Class {
                match self { $($(Self::$name)|* => Class::$class,)* }
            }
        }
    };
}

keywords! {
    Reserved {
        Add = b"add", Allow = b"allow", Alter = b"alter", And = b"and", Apply = b"apply", Asc = b"asc",
        Authorize = b"authorize", Batch = b"batch", Begin = b"begin", By = b"by", Create = b"create",
        Delete = b"delete", Desc = b"desc", Describe = b"describe", Drop = b"drop", Entries = b"entries",
        Execute = b"execute", From = b"from", Full = b"full", Grant = b"grant", If = b"if", In = b"in",
        Index = b"index", Insert = b"insert", Into = b"into", Is = b"is", Keyspace = b"keyspace", Limit = b"limit",
        Materialized = b"materialized", Modify = b"modify", NoRecursive = b"norecursive", Not = b"not",
        Null = b"null", Of = b"of", On = b"on", Or = b"or", Order = b"order", Primary = b"primary",
        Rename = b"rename", Revoke = b"revoke", Schema = b"schema", Select = b"select", Set = b"set", To = b"to",
        Token = b"token", Truncate = b"truncate", Unlogged = b"unlogged", Update = b"update", Use = b"use",
        Using = b"using", View = b"view", Where = b"where", With = b"with", Table = b"table" | b"columnfamily",
    }
    NativeType {
        Ascii = b"ascii", BigInt = b"bigint", Blob = b"blob", Boolean = b"boolean", Counter = b"counter",
        Date = b"date", Decimal = b"decimal", Double = b"double", Duration = b"duration", Float = b"float",
        Inet = b"inet", Int = b"int", SmallInt = b"smallint", Time = b"time", Timestamp = b"timestamp",
        TimeUuid = b"timeuuid", TinyInt = b"tinyint", Uuid = b"uuid", VarInt = b"varint", Text = b"text" | b"varchar",
    }
    Special {
        Cast = b"cast", Count = b"count", Distinct = b"distinct", Json = b"json", Key = b"key",
        MaxWriteTime = b"maxwritetime", Ttl = b"ttl", WriteTime = b"writetime",
    }
    Plain {
        Aggregate = b"aggregate", Aggregates = b"aggregates", Ann = b"ann", As = b"as", Cluster = b"cluster",
        Clustering = b"clustering", Compact = b"compact", Contains = b"contains", Custom = b"custom",
        Default = b"default", Exists = b"exists", Filtering = b"filtering", Frozen = b"frozen",
        Function = b"function", Functions = b"functions", Group = b"group", Identity = b"identity",
        Internals = b"internals", Keyspaces = b"keyspaces", Like = b"like", List = b"list", Map = b"map",
        Masked = b"masked", Only = b"only", Partition = b"partition", Per = b"per", Role = b"role",
        Static = b"static", Storage = b"storage", Trigger = b"trigger", Tuple = b"tuple", Type = b"type",
        Types = b"types", Unset = b"unset", User = b"user", Values = b"values", Vector = b"vector",
        Tables = b"tables" | b"columnfamilies",
        // The parser tells these apart by spelling, if at all. Unlike identifiers, they can be option values.
        Other = b"access" | b"all" | b"called" | b"cidrs" | b"datacenters" | b"finalfunc" | b"hashed" | b"initcond"
            | b"input" | b"keys" | b"language" | b"login" | b"mbean" | b"mbeans" | b"nologin" | b"nosuperuser"
            | b"options" | b"password" | b"permission" | b"permissions" | b"replace" | b"returns" | b"roles"
            | b"select_masked" | b"sfunc" | b"stype" | b"superuser" | b"unmask" | b"users",
    }
}

impl Keyword {
    /// No keyword is longer.
    pub const MAX_LEN: usize = "columnfamilies".len();

    pub fn native_type(self) -> Option<CqlType> {
        Some(match self {
            Self::Ascii => CqlType::Ascii,
            Self::BigInt => CqlType::BigInt,
            Self::Blob => CqlType::Blob,
            Self::Boolean => CqlType::Boolean,
            Self::Counter => CqlType::Counter,
            Self::Date => CqlType::Date,
            Self::Decimal => CqlType::Decimal,
            Self::Double => CqlType::Double,
            Self::Duration => CqlType::Duration,
            Self::Float => CqlType::Float,
            Self::Inet => CqlType::Inet,
            Self::Int => CqlType::Int,
            Self::SmallInt => CqlType::SmallInt,
            Self::Text => CqlType::Text,
            Self::Time => CqlType::Time,
            Self::Timestamp => CqlType::Timestamp,
            Self::TimeUuid => CqlType::TimeUuid,
            Self::TinyInt => CqlType::TinyInt,
            Self::Uuid => CqlType::Uuid,
            Self::VarInt => CqlType::VarInt,
            _ => return None,
        })
    }
}
