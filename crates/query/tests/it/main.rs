//! What CQL scripts cannot show: bound values, prepared statements, page boundaries, limits and cost.
//! Expected ids, names, texts and page sizes are those of Cassandra 5.0.9.

mod allocation;
mod binding;
mod client;
mod index_model;
mod indexes;
mod limits;
mod offline;
mod paging;
mod prepared;
mod printed_schemas;
mod restart;
mod seeking;
mod unsupported;
mod views;
