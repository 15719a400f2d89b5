//! The keyed loads, as plain code over rows in memory: one event after another.

use std::collections::BTreeMap;

pub const OPEN_END: i64 = i64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub id: Option<u8>,
    pub changed: u8,
    pub a: Option<u8>,
    pub b: Option<u8>,
    pub gone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub data: Event,
    pub version: u32,
    pub flag: &'static str,
    /// In milliseconds.
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Dimension,
    PersistentStage,
    Fact,
    FactlessFact,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Versions {
    None,
    OnChangeOfA,
    EveryRow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deletes {
    None,
    Absent { soft: bool },
    Marked { soft: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub family: Family,
    pub ordered: bool,
    pub versions: Versions,
    pub deletes: Deletes,
}

/// The rows of each key, oldest first.
pub type Table = BTreeMap<(Option<u8>, Option<u8>), Vec<Row>>;

impl Mode {
    pub fn is_fact(self) -> bool {
        matches!(self.family, Family::Fact | Family::FactlessFact)
    }

    /// Returns the mode after an edit of the options that leaves the node's columns as they are.
    pub fn change_options(self) -> Self {
        let versions = match self.versions {
            _ if self.is_fact() => Versions::None,
            Versions::None => Versions::OnChangeOfA,
            Versions::OnChangeOfA if self.ordered => Versions::EveryRow,
            _ => Versions::None,
        };
        let deletes = match self.deletes {
            Deletes::None => Deletes::Absent { soft: !self.is_fact() },
            Deletes::Absent { soft: true } => Deletes::Absent { soft: false },
            Deletes::Absent { soft: false } => Deletes::None,
            Deletes::Marked { soft } => Deletes::Marked { soft: !soft && !self.is_fact() },
        };
        Self { versions, deletes, ..self }
    }

    fn get_deleted_flag(self) -> &'static str {
        if self.family == Family::Dimension { "0" } else { "N" }
    }

    /// Returns the fields of `event` that the node stores. A factless fact has no `B`, and `GONE` only as its
    /// indicator.
    pub fn project(self, event: Event) -> Event {
        let is_factless = self.family == Family::FactlessFact;
        Event {
            changed: if self.ordered { event.changed } else { 0 },
            b: event.b.filter(|_| !is_factless),
            gone: event.gone && matches!(self.deletes, Deletes::Marked { .. }),
            ..event
        }
    }

    pub fn load(self, table: &mut Table, batch: &[Event], now: i64) {
        let mut by_key: BTreeMap<_, Vec<Event>> = BTreeMap::new();
        for event in batch.iter().map(|event| self.project(*event)) {
            by_key.entry((event.id, event.a.filter(|_| self.family == Family::FactlessFact))).or_default().push(event);
        }
        if let Deletes::Absent { soft } = self.deletes {
            for (_, rows) in table.iter_mut().filter(|(key, _)| !by_key.contains_key(key)) {
                self.delete(rows, soft, now);
            }
        }
        for (key, mut events) in by_key {
            events.sort();
            events.dedup();
            let rows = table.entry(key).or_default();
            let mut clock = now;
            let only_deletes = self.ordered && events.iter().all(|event| event.gone);
            if let (true, Deletes::Marked { soft: true }, Some(last)) =
                (only_deletes && rows.is_empty(), self.deletes, events.last())
            {
                rows.push(Row { data: *last, version: 1, flag: self.get_deleted_flag(), start: now, end: now });
            }
            for event in self.news(rows.last(), &events) {
                self.apply(rows, event, now, &mut clock);
            }
        }
    }

    fn news(self, stored: Option<&Row>, events: &[Event]) -> Vec<Event> {
        let counts = |event: &&Event| match stored {
            Some(stored) if self.ordered => {
                let returns = stored.flag != "Y" && !matches!(self.deletes, Deletes::Marked { .. });
                event.changed > stored.data.changed
                    || event.changed == stored.data.changed && self.is_fact()
                    || returns && Some(*event) == events.last()
            }
            _ => true,
        };
        let news: Vec<Event> = events.iter().filter(counts).copied().collect();
        let leaves_traces = self.versions != Versions::None || matches!(self.deletes, Deletes::Marked { soft: true });
        if leaves_traces { news } else { news.last().copied().into_iter().collect() }
    }

    /// `clock` is when the key's next version would start.
    fn apply(self, rows: &mut Vec<Row>, event: Event, now: i64, clock: &mut i64) {
        if let (true, Deletes::Marked { soft }) = (event.gone, self.deletes) {
            if let Some(last) = rows.last_mut().filter(|last| self.ordered || last.flag == "Y") {
                (last.data.changed, last.data.gone) = (event.changed, true);
            }
            self.delete(rows, soft, *clock);
            *clock = if soft { *clock } else { now };
            return;
        }
        let starts_version = |last: &Row| match self.versions {
            Versions::None => false,
            Versions::OnChangeOfA => last.flag != "Y" || last.data.a != event.a,
            Versions::EveryRow => true,
        };
        match rows.last_mut() {
            Some(last) if !starts_version(last) => *last = Row { data: event, flag: "Y", end: OPEN_END, ..*last },
            last => {
                let version = last.as_ref().map_or(1, |last| last.version + 1);
                if let Some(current) = last.filter(|last| last.flag == "Y") {
                    (current.flag, current.end) = ("N", *clock - 1);
                }
                rows.push(Row { data: event, version, flag: "Y", start: *clock, end: OPEN_END });
                *clock += 1;
            }
        }
    }

    fn delete(self, rows: &mut Vec<Row>, soft: bool, clock: i64) {
        match rows.last_mut() {
            _ if !soft => rows.clear(),
            Some(current) if current.flag == "Y" => {
                (current.flag, current.end) = (self.get_deleted_flag(), clock - 1);
            }
            _ => {}
        }
    }
}
