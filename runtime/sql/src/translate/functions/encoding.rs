//! Digests and encodings.

use super::conversion::failure;
use super::definition::Param::*;
use super::definition::*;
use super::sha2;
use crate::translate::types::Type;
use crate::translate::value::Value;
use crate::{Error, Result};

#[rustfmt::skip]
pub const FUNCTIONS: &[Function] = &[
    template("MD5 MD5_HEX", &[Bytes], Some(Type::Text(Some(32))), "md5($1)"),
    template("MD5_BINARY", &[Bytes], BINARY, "unhex(md5($1))"),
    template("MD5_NUMBER_UPPER64", &[Bytes], Some(Type::integer(20)), "CAST(CAST('0x' || left(md5($1), 16) AS UBIGINT) AS DECIMAL(20,0))"),
    template("MD5_NUMBER_LOWER64", &[Bytes], Some(Type::integer(20)), "CAST(CAST('0x' || right(md5($1), 16) AS UBIGINT) AS DECIMAL(20,0))"),
    template("SHA1 SHA1_HEX", &[Bytes], Some(Type::Text(Some(40))), "sha1($1)"),
    template("SHA1_BINARY", &[Bytes], BINARY, "unhex(sha1($1))"),
    custom("SHA2 SHA2_HEX", &[Bytes, Int], sha2_hex).or(&["256"]),
    custom("SHA2_BINARY", &[Bytes, Int], |call| Ok(sha2_hex(call)?.apply(Type::Binary, "unhex($1)"))).or(&["256"]),
    template("HEX_ENCODE", &[Bytes], TEXT, "hex($1)"),
    template("HEX_ENCODE", &[Bytes, Int], TEXT, "if($2 = 0, lower(hex($1)), hex($1))"),
    custom("BASE64_ENCODE", &[Bytes], |mut call| call.take().map(|[value]| bytes(value).apply(Type::TEXT, "to_base64($1)"))),
    custom("HEX_DECODE_STRING TRY_HEX_DECODE_STRING", &[Text], |call| decode_text(call, Type::TEXT, "decode(unhex($1))")),
    custom("HEX_DECODE_BINARY TRY_HEX_DECODE_BINARY", &[Text], |call| decode_text(call, Type::Binary, "unhex($1)")),
    custom("BASE64_DECODE_STRING TRY_BASE64_DECODE_STRING", &[Text], |call| decode_text(call, Type::TEXT, "decode(from_base64($1))")),
    custom("BASE64_DECODE_BINARY TRY_BASE64_DECODE_BINARY", &[Text], |call| decode_text(call, Type::Binary, "from_base64($1)")),
];

fn bytes(value: Value) -> Value {
    if value.ty == Type::Binary { value } else { value.apply(Type::Binary, "encode($1)") }
}

fn decode_text(mut call: Call<'_>, ty: Type, template: &str) -> Result<Value> {
    let [text] = call.take()?;
    Ok(failure(&call).guard(&text, ty, template))
}

fn sha2_hex(mut call: Call<'_>) -> Result<Value> {
    let [value, bits] = call.take()?;
    let (digits, template) = match call.constant_integer(&bits, "a size")? {
        256 => (64, "sha256($1)".to_owned()),
        224 => (56, sha2::SHA224.template()),
        384 => (96, sha2::SHA384.template()),
        512 => (128, sha2::SHA512.template()),
        other => return Err(Error::invalid(format!("the size is 224, 256, 384 or 512 bits, not {other}"))),
    };
    Ok(value.apply(Type::Text(Some(digits)), &template))
}
