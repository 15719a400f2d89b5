//! Keeps the `--param` values of an unfinished run on this machine, for `--resume`.
//!
//! They may be secrets, so the run log, which everyone who reads the warehouse can see, has only their names.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use nodetype::Problem;
use nodetype_warehouse::RunRecord;
use tempfile::NamedTempFile;

type Parameters = Vec<(String, String)>;

fn locate_file(run_id: &str) -> io::Result<PathBuf> {
    let directory = dirs::state_dir().or_else(dirs::data_local_dir).ok_or(io::ErrorKind::NotFound)?;
    // The id comes from the warehouse, and must not name a file elsewhere.
    let stem = crate::files::file_stem(&nodetype::Name::exact(run_id));
    Ok(directory.join("nodetype").join("runs").join(format!("{stem}.json")))
}

/// Writes `parameters` to a file that only the user can read.
pub fn save_parameters(run_id: &str, parameters: &[(String, String)]) -> io::Result<()> {
    let path = locate_file(run_id)?;
    let directory = path.parent().unwrap_or(&path);
    fs::create_dir_all(directory)?;
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(&serde_json::to_vec(parameters)?)?;
    file.persist(&path)?;
    Ok(())
}

/// Deletes the saved values of a run, if it has any.
pub fn delete_parameters(run_id: &str) {
    _ = locate_file(run_id).and_then(fs::remove_file);
}

/// Returns the parameters of `run`, followed by the `given` ones, which override them.
pub fn restore_parameters(run: &RunRecord, given: &Parameters) -> Result<Parameters, Problem> {
    let file = locate_file(&run.id).and_then(fs::read);
    let saved: Parameters = file.and_then(|json| Ok(serde_json::from_slice(&json)?)).unwrap_or_default();
    let mut parameters = Parameters::new();
    for (name, logged_value) in &run.request.parameters {
        let known_value = saved.iter().chain(given).rfind(|(known, _)| known == name).map(|(_, value)| value);
        let value = known_value.or(logged_value.as_ref()).ok_or_else(|| {
            Problem::new(format!("run {} had the parameter `{name}`, whose value is not saved on this machine", run.id))
                .help(format!("pass `--param {name}=VALUE` again"))
        })?;
        parameters.push((name.clone(), value.clone()));
    }
    parameters.extend(given.iter().cloned());
    Ok(parameters)
}
