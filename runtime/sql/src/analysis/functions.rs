//! The result types of Snowflake's common functions.

use std::borrow::Cow;

use nodetype::{DataType, Name, Zone};
use sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, ObjectName};

use super::name_of;
use super::operators::{self, TIME, timestamp};
use super::value::Value;
use crate::parse;

/// Returns `name` if it is unqualified. A schema-qualified function is user-defined.
pub(super) fn get_builtin_name(name: &ObjectName) -> Option<Name> {
    match name.0.as_slice() {
        [only] => only.as_ident().map(name_of),
        _ => None,
    }
}

/// Returns the index of the argument of `function` that may be a keyword such as `day` rather than a column.
pub(super) fn find_keyword_position(function: &str) -> Option<usize> {
    match function {
        "DATEADD" | "TIMEADD" | "TIMESTAMPADD" | "DATEDIFF" | "TIMEDIFF" | "TIMESTAMPDIFF" | "DATE_PART"
        | "DATE_TRUNC" => Some(0),
        "LAST_DAY" | "TRUNC" | "TRUNCATE" => Some(1),
        "TIME_SLICE" => Some(2),
        _ => None,
    }
}

/// A call of a function.
pub(super) struct Call<'c> {
    pub name: &'c str,
    pub args: &'c [FunctionArg],
    /// The type and lineage of each argument.
    pub values: &'c [Value],
}

impl Call<'_> {
    pub fn result(&self) -> DataType {
        let is_positional = self.args.iter().all(|arg| matches!(arg, FunctionArg::Unnamed(_)));
        let from_arguments = || {
            self.infer_alternative_type().or_else(|| self.infer_numeric_type()).or_else(|| self.infer_temporal_type())
        };
        let result = is_positional.then(from_arguments).flatten();
        result.or_else(|| self.infer_text_type()).or_else(|| get_fixed_type(self.name)).unwrap_or_default()
    }

    /// Returns whether the result may be the argument at `index`, possibly converted to another type.
    pub fn may_return_argument(&self, index: usize) -> bool {
        let converts = matches!(
            self.name.trim_prefix("TRY_"),
            "TO_NUMBER" | "TO_NUMERIC" | "TO_DECIMAL" | "TO_CHAR" | "TO_VARCHAR" | "ZEROIFNULL" | "NULLIFZERO"
        );
        self.is_alternative(index).unwrap_or(converts && index == 0)
    }

    /// Returns whether the argument at `index` is a candidate result, or `None` unless the function returns an
    /// argument.
    fn is_alternative(&self, index: usize) -> Option<bool> {
        Some(match self.name {
            "COALESCE" | "NVL" | "IFNULL" | "GREATEST" | "LEAST" | "GREATEST_IGNORE_NULLS" | "LEAST_IGNORE_NULLS" => {
                true
            }
            "IFF" | "NVL2" => index > 0,
            "DECODE" => index > 1 && (index.is_multiple_of(2) || index + 1 == self.values.len()),
            "LAG" | "LEAD" => index != 1,
            "NULLIF"
            | "MIN"
            | "MAX"
            | "MIN_BY"
            | "MAX_BY"
            | "MODE"
            | "ANY_VALUE"
            | "FIRST_VALUE"
            | "LAST_VALUE"
            | "NTH_VALUE"
            | parse::NTH_FROM_LAST => index == 0,
            _ => return None,
        })
    }

    /// Infers the result type of a function that returns one of its arguments.
    fn infer_alternative_type(&self) -> Option<DataType> {
        self.is_alternative(0)?;
        if matches!(self.name, "MIN_BY" | "MAX_BY") && self.values.len() > 2 {
            return Some(DataType::Array);
        }
        let results = self.values.iter().enumerate().filter(|(index, _)| self.is_alternative(*index) == Some(true));
        let types = results.map(|(_, value)| Value { form: value.form, ..Value::of_type(value.data_type.clone()) });
        Some(types.fold(Value::null(), Value::or).resolved(None).data_type)
    }

    fn infer_numeric_type(&self) -> Option<DataType> {
        let (first, second) = (self.type_of(0), self.type_of(1));
        Some(match self.name {
            "ABS" => operators::infer_signed_type(first),
            "SUM" | "ZEROIFNULL" | "NULLIFZERO" => operators::infer_rounded_type(first, None),
            "AVG" => operators::infer_quotient_type(first, first),
            "MEDIAN" => operators::arithmetic(first, first, |scale, _| scale + 3),
            "DIV0" | "DIV0NULL" => operators::infer_quotient_type(first, second),
            "MOD" => operators::arithmetic(first, second, u8::max),
            "SIGN" => operators::infer_rounded_type(first, Some(0)),
            "TRUNC" if first.is_time() => first.clone(),
            "ROUND" | "TRUNC" | "TRUNCATE" | "CEIL" | "FLOOR" => {
                operators::infer_rounded_type(first, if self.values.len() == 1 { Some(0) } else { self.integer(1) })
            }
            "TO_NUMBER" | "TO_DECIMAL" | "TO_NUMERIC" | "TRY_TO_NUMBER" | "TRY_TO_DECIMAL" | "TRY_TO_NUMERIC" => {
                let start = if matches!(second, DataType::Text { .. }) { 2 } else { 1 };
                let size = |position, omitted| {
                    if position < self.values.len() { self.integer(position) } else { Some(omitted) }
                };
                format!("NUMBER({},{})", size(start, 38)?, size(start + 1, 0)?).parse().ok()?
            }
            _ => return None,
        })
    }

    fn infer_temporal_type(&self) -> Option<DataType> {
        Some(match self.name {
            "DATEADD" | "TIMEADD" | "TIMESTAMPADD" => operators::infer_date_add_type(
                self.type_of(2),
                self.word(0).is_some_and(|unit| operators::is_date_part(&unit)),
            ),
            "DATE_TRUNC" => operators::infer_date_add_type(self.type_of(1), true),
            "ADD_MONTHS" | "TIME_SLICE" => operators::infer_date_add_type(self.type_of(0), true),
            "CONVERT_TIMEZONE" if self.values.len() == 2 => timestamp(Zone::Offset),
            "CONVERT_TIMEZONE" => DataType::TIMESTAMP,
            _ => return None,
        })
    }

    fn infer_text_type(&self) -> Option<DataType> {
        Some(match self.name {
            "CONCAT" | "CONCAT_WS" => operators::infer_text_or_binary_type(self.values),
            "SUBSTR" | "SUBSTRING" | "LEFT" | "RIGHT" | "LPAD" | "RPAD" | "REVERSE" | "INSERT" => {
                operators::infer_text_or_binary_type(self.values.first())
            }
            "UPPER"
            | "LOWER"
            | "INITCAP"
            | "TRIM"
            | "LTRIM"
            | "RTRIM"
            | "REPLACE"
            | "TRANSLATE"
            | "REPEAT"
            | "SPACE"
            | "SPLIT_PART"
            | "STRTOK"
            | "REGEXP_REPLACE"
            | "REGEXP_SUBSTR"
            | "LISTAGG"
            | "ARRAY_TO_STRING"
            | "TO_CHAR"
            | "TO_VARCHAR"
            | "TO_JSON"
            | "JSON_EXTRACT_PATH_TEXT"
            | "AS_VARCHAR"
            | "AS_CHAR"
            | "CHR"
            | "CHAR"
            | "SOUNDEX"
            | "MD5"
            | "MD5_HEX"
            | "SHA1"
            | "SHA1_HEX"
            | "SHA2"
            | "SHA2_HEX"
            | "HEX_ENCODE"
            | "BASE64_ENCODE"
            | "HEX_DECODE_STRING"
            | "BASE64_DECODE_STRING"
            | "UUID_STRING"
            | "DAYNAME"
            | "MONTHNAME"
            | "TYPEOF"
            | "CURRENT_USER"
            | "CURRENT_ROLE"
            | "CURRENT_DATABASE"
            | "CURRENT_SCHEMA"
            | "CURRENT_WAREHOUSE"
            | "CURRENT_ACCOUNT" => operators::text(self.values),
            "GET" | "GET_PATH" | "GET_IGNORE_CASE" => operators::element(self.type_of(0)),
            _ => return None,
        })
    }

    fn type_of(&self, position: usize) -> &DataType {
        self.values.get(position).map_or(&DataType::Unknown, |value| &value.data_type)
    }

    fn expr(&self, position: usize) -> Option<&Expr> {
        match self.args.get(position)? {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        }
    }

    fn integer(&self, position: usize) -> Option<u8> {
        match self.expr(position)? {
            Expr::Value(literal) => operators::parse_small_integer(&literal.value),
            _ => None,
        }
    }

    /// Returns the quoted or unquoted keyword at `position`.
    fn word(&self, position: usize) -> Option<Cow<'_, str>> {
        match self.expr(position)? {
            Expr::Identifier(ident) => Some(Cow::Borrowed(&ident.value)),
            Expr::Value(literal) => parse::string(&literal.value),
            _ => None,
        }
    }
}

/// Returns the result type of the function `name` if it is independent of the arguments.
fn get_fixed_type(name: &str) -> Option<DataType> {
    Some(match name.trim_prefix("TRY_") {
        "COUNT"
        | "COUNT_IF"
        | "APPROX_COUNT_DISTINCT"
        | "ROW_NUMBER"
        | "RANK"
        | "DENSE_RANK"
        | "NTILE"
        | "GROUPING"
        | "CONDITIONAL_TRUE_EVENT"
        | "CONDITIONAL_CHANGE_EVENT"
        | "LENGTH"
        | "LEN"
        | "OCTET_LENGTH"
        | "BIT_LENGTH"
        | "CHARINDEX"
        | "POSITION"
        | "REGEXP_COUNT"
        | "REGEXP_INSTR"
        | "EDITDISTANCE"
        | "ASCII"
        | "UNICODE"
        | "ARRAY_SIZE"
        | "ARRAY_POSITION"
        | "HASH"
        | "HASH_AGG"
        | "RANDOM"
        | "SEQ1"
        | "SEQ2"
        | "SEQ4"
        | "SEQ8"
        | "WIDTH_BUCKET"
        | "AS_INTEGER"
        | "DATEDIFF"
        | "TIMEDIFF"
        | "TIMESTAMPDIFF"
        | "DATE_PART"
        | "YEAR"
        | "QUARTER"
        | "MONTH"
        | "WEEK"
        | "WEEKISO"
        | "WEEKOFYEAR"
        | "YEAROFWEEK"
        | "YEAROFWEEKISO"
        | "DAY"
        | "DAYOFMONTH"
        | "DAYOFWEEK"
        | "DAYOFWEEKISO"
        | "DAYOFYEAR"
        | "HOUR"
        | "MINUTE"
        | "SECOND" => DataType::INTEGER,
        "TO_DOUBLE" | "AS_DOUBLE" | "SQRT" | "CBRT" | "EXP" | "LN" | "LOG" | "POW" | "POWER" | "PI" | "SIN" | "COS"
        | "TAN" | "ASIN" | "ACOS" | "ATAN" | "ATAN2" | "RADIANS" | "DEGREES" | "HAVERSINE" | "STDDEV"
        | "STDDEV_POP" | "STDDEV_SAMP" | "CORR" | "PERCENT_RANK" | "CUME_DIST" | "ST_DISTANCE" | "ST_X" | "ST_Y" => {
            DataType::Float
        }
        "TO_BOOLEAN" | "AS_BOOLEAN" | "EQUAL_NULL" | "CONTAINS" | "STARTSWITH" | "ENDSWITH" | "LIKE" | "ILIKE"
        | "RLIKE" | "REGEXP_LIKE" | "ARRAY_CONTAINS" | "ARRAYS_OVERLAP" | "BOOLAND" | "BOOLOR" | "BOOLXOR"
        | "BOOLNOT" | "BOOLAND_AGG" | "BOOLOR_AGG" | "IS_NULL_VALUE" | "IS_ARRAY" | "IS_OBJECT" => DataType::Boolean,
        "TO_DATE" | "DATE" | "CURRENT_DATE" | "DATE_FROM_PARTS" | "DATEFROMPARTS" | "LAST_DAY" | "NEXT_DAY"
        | "PREVIOUS_DAY" => DataType::Date,
        "TO_TIME" | "TIME" | "CURRENT_TIME" | "LOCALTIME" | "TIME_FROM_PARTS" | "TIMEFROMPARTS" => TIME,
        "TO_TIMESTAMP" | "TO_TIMESTAMP_NTZ" | "SYSDATE" | "TIMESTAMP_FROM_PARTS" | "TIMESTAMP_NTZ_FROM_PARTS" => {
            DataType::TIMESTAMP
        }
        "TO_TIMESTAMP_LTZ"
        | "CURRENT_TIMESTAMP"
        | "LOCALTIMESTAMP"
        | "GETDATE"
        | "SYSTIMESTAMP"
        | "TIMESTAMP_LTZ_FROM_PARTS" => timestamp(Zone::Local),
        "TO_TIMESTAMP_TZ" | "TIMESTAMP_TZ_FROM_PARTS" => timestamp(Zone::Offset),
        "TO_BINARY" | "MD5_BINARY" | "SHA1_BINARY" | "SHA2_BINARY" | "HEX_DECODE_BINARY" | "BASE64_DECODE_BINARY" => {
            DataType::BINARY
        }
        "PARSE_JSON" | "TO_VARIANT" => DataType::Variant,
        "OBJECT_CONSTRUCT" | "OBJECT_CONSTRUCT_KEEP_NULL" | "OBJECT_AGG" | "TO_OBJECT" => DataType::Object,
        "ARRAY_CONSTRUCT"
        | "ARRAY_CONSTRUCT_COMPACT"
        | "ARRAY_AGG"
        | "ARRAYAGG"
        | "ARRAY_UNIQUE_AGG"
        | "TO_ARRAY"
        | "SPLIT"
        | "STRTOK_TO_ARRAY"
        | "OBJECT_KEYS"
        | "REGEXP_SUBSTR_ALL" => DataType::Array,
        "TO_GEOGRAPHY" | "ST_MAKEPOINT" | "ST_POINT" => DataType::Geography,
        "TO_GEOMETRY" => DataType::Geometry,
        _ => return None,
    })
}
