//! The registry of nodetype's built-in node types.

use nodetype::Registry;

/// Returns a registry of every built-in type. Add custom types with [`Registry::with`].
pub fn builtin() -> Registry {
    Registry::default()
        .with::<nodetype_source::Source>()
        .with::<nodetype_work::Work>()
        .with::<nodetype_persistent_stage::PersistentStage>()
        .with::<nodetype_dimension::Dimension>()
        .with_family::<nodetype_dimension::DimensionMacros>()
        .with::<nodetype_fact::Fact>()
        .with::<nodetype_factless_fact::FactlessFact>()
        .with::<nodetype_external_sync::ExternalSync>()
        .with::<nodetype_dynamic_table::DynamicTable>()
        .with_family::<nodetype_vault::Standards>()
        .with::<nodetype_vault_stage::VaultStage>()
        .with::<nodetype_hub::Hub>()
        .with::<nodetype_link::Link>()
        .with::<nodetype_satellite::Satellite>()
        .with::<nodetype_multi_active_satellite::MultiActiveSatellite>()
        .with::<nodetype_record_tracking_satellite::RecordTrackingSatellite>()
        .with::<nodetype_satellite_v1::SatelliteV1>()
        .with::<nodetype_multi_active_satellite_v1::MultiActiveSatelliteV1>()
        .with::<nodetype_effectivity_satellite::EffectivitySatellite>()
        .with::<nodetype_non_historized_link::NonHistorizedLink>()
        .with::<nodetype_non_historized_satellite::NonHistorizedSatellite>()
        .with::<nodetype_reference_hub::ReferenceHub>()
        .with::<nodetype_reference_satellite::ReferenceSatellite>()
        .with::<nodetype_reference_satellite_v1::ReferenceSatelliteV1>()
        .with::<nodetype_reference_table::ReferenceTable>()
        .with::<nodetype_snapshot::Snapshot>()
        .with::<nodetype_snapshot_v1::SnapshotV1>()
        .with::<nodetype_pit::Pit>()
        .with::<nodetype_bridge::Bridge>()
}
