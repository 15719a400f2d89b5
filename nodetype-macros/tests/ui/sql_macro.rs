use nodetype::sql;

fn main() {
    let table = nodetype::Name::exact("T");
    sql!("DELETE FROM {tabel}");
    sql!("DELETE FROM {table}", days = 3);
    sql!("DELETE FROM {}");
}
