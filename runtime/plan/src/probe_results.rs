//! The planner's queries about rows and attachments, and their results.

use std::collections::HashMap;

use nodetype::ddl::ObjectKind;
use nodetype::{ObjectName, Sql, sql};

use crate::catalog::Attachments;

/// A query that returns one integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    /// An aggregate.
    pub value: Sql,
    /// What follows `FROM`.
    pub from: Sql,
}

impl Probe {
    pub(crate) fn rows(table: &ObjectName) -> Self {
        Self { value: sql!("COUNT(*)"), from: sql!("{table}") }
    }

    pub(crate) fn rows_where(table: &ObjectName, condition: &Sql) -> Self {
        Self { value: sql!("COUNT(*)"), from: sql!("{table} WHERE {condition}") }
    }
}

/// The data that the planner needs to continue. It covers only changed nodes.
#[derive(Debug, Default)]
pub struct ProbeRequests {
    /// Queries to run.
    pub probes: Vec<Probe>,
    /// Objects whose [`Attachments`] are requested.
    pub objects: Vec<(ObjectKind, ObjectName)>,
}

/// The results collected so far.
#[derive(Debug, Default)]
pub struct ProbeResults {
    /// Each probe's result, with 0 for NULL, or the warehouse's error message.
    pub probes: HashMap<Probe, Result<i128, String>>,
    /// The attachments of each object.
    pub attachments: HashMap<ObjectName, Attachments>,
}

/// Looks up results, and collects the requests that have none. Those resolve as for an empty table without attachments.
pub(crate) struct ProbeCollector<'a> {
    probe_results: &'a ProbeResults,
    open: ProbeRequests,
}

static NO_ATTACHMENTS: Attachments =
    Attachments { grants: Vec::new(), tags: Vec::new(), policies: Vec::new(), streams: Vec::new() };

impl<'a> ProbeCollector<'a> {
    pub fn new(probe_results: &'a ProbeResults) -> Self {
        Self { probe_results, open: ProbeRequests::default() }
    }

    pub fn number(&mut self, probe: Probe) -> Result<i128, String> {
        self.probe_results.probes.get(&probe).cloned().unwrap_or_else(|| {
            if self.open.probes.last() != Some(&probe) {
                self.open.probes.push(probe);
            }
            Ok(0)
        })
    }

    pub fn attachments(&mut self, kind: ObjectKind, object: &ObjectName) -> &'a Attachments {
        self.probe_results.attachments.get(object).unwrap_or_else(|| {
            if self.open.objects.last().is_none_or(|(_, last)| last != object) {
                self.open.objects.push((kind, object.clone()));
            }
            &NO_ATTACHMENTS
        })
    }

    pub fn finish(self) -> Result<(), ProbeRequests> {
        if self.open.probes.is_empty() && self.open.objects.is_empty() { Ok(()) } else { Err(self.open) }
    }
}
