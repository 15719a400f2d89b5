//! Constructs, stores and serializes geospatial values. Measurements need an extension that DuckDB does not embed.

use super::definition::Param::*;
use super::definition::*;
use crate::translate::types::Type;

const SHAPE: Returns = Some(Type::Geospatial);

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    template("ST_ASWKB ST_ASBINARY", &[Shape], BINARY, "st_aswkb($1)"),
    template("ST_ASWKT ST_ASTEXT", &[Shape], TEXT, "replace(replace(st_aswkt($1), ' (', '('), ', ', ',')"),
    template("ST_ASGEOJSON", &[Variant], VARIANT, "$1"),
    template("ST_GEOGRAPHYFROMWKT ST_GEOGFROMWKT ST_GEOGRAPHYFROMTEXT ST_GEOGFROMTEXT ST_GEOGRAPHYFROMWKB ST_GEOGFROMWKB", &[Shape], SHAPE, "$1"),
    template("ST_GEOMETRYFROMWKT ST_GEOMFROMWKT ST_GEOMETRYFROMTEXT ST_GEOMFROMTEXT ST_GEOMETRYFROMWKB ST_GEOMFROMWKB", &[Shape], SHAPE, "$1"),
    template("ST_MAKEPOINT ST_POINT ST_MAKEGEOMPOINT ST_GEOM_POINT", &[Float, Float], SHAPE, "CAST('POINT(' || $1 || ' ' || $2 || ')' AS GEOMETRY)"),
    template("ST_X", &[Shape], FLOAT, "CAST(regexp_replace(st_aswkt($1), '^POINT \\((\\S+) \\S+\\)', '\\1') AS DOUBLE)"),
    template("ST_Y", &[Shape], FLOAT, "CAST(regexp_replace(st_aswkt($1), '^POINT \\(\\S+ (\\S+)\\)', '\\1') AS DOUBLE)"),
];
