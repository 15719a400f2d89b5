//! Executes the planner's probe requests.

use nodetype::sql;
use nodetype_plan::{Probe, ProbeRequests, ProbeResults};

use crate::{Cell, Error, Result, Session, Warehouse};

const PROBES_PER_QUERY: usize = 100;

pub(super) fn execute_requests(
    warehouse: &dyn Warehouse,
    probe_requests: ProbeRequests,
    probe_results: &mut ProbeResults,
) -> Result<()> {
    if !probe_requests.objects.is_empty() {
        let mut attachments = warehouse.attachments(&probe_requests.objects)?;
        for (_, object) in probe_requests.objects {
            probe_results
                .attachments
                .entry(object)
                .or_insert_with_key(|object| attachments.remove(object).unwrap_or_default());
        }
    }
    let mut session = warehouse.session()?;
    probe_requests
        .probes
        .chunks(PROBES_PER_QUERY)
        .try_for_each(|probes| run_probes(session.as_mut(), probes, probe_results))
}

/// Runs `probes` in one query. One failing probe fails the whole query, which is then bisected to find it.
fn run_probes(session: &mut dyn Session, probes: &[Probe], probe_results: &mut ProbeResults) -> Result<()> {
    let selects = probes
        .iter()
        .enumerate()
        .map(|(index, probe)| sql!("SELECT {index} AS PROBE, {probe.value} AS ANSWER FROM {probe.from}"));
    let query = sql!("{selects}\nORDER BY 1", selects = sql::join("\nUNION ALL\n", selects));
    match (session.query(&query, probes.len()), probes) {
        (Ok(found), _) => {
            let mut cells = found.rows.iter().map(|row| row.get(1));
            probe_results
                .probes
                .extend(probes.iter().map(|probe| (probe.clone(), parse_integer(cells.next().flatten()))));
        }
        (Err(Error::Failed(problem)), [probe]) => _ = probe_results.probes.insert(probe.clone(), Err(problem.message)),
        (Err(Error::Failed(_)), _) => {
            probes.chunks(probes.len().div_ceil(2)).try_for_each(|half| run_probes(session, half, probe_results))?;
        }
        (Err(error), _) => return Err(error),
    }
    Ok(())
}

fn parse_integer(cell: Option<&Cell>) -> std::result::Result<i128, String> {
    let text = cell.ok_or("the warehouse gave no answer")?.as_text().unwrap_or("0");
    text.parse().map_err(|_| format!("the warehouse answered `{text}` where a whole number was due"))
}
