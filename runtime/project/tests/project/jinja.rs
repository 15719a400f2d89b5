//! Jinja in SQL.

use nodetype::Severity::Error;

use crate::{Checked, assert_patterns_match, shop};

#[track_caller]
fn assert_fails(project: &Checked, template: &str, pattern: &str) {
    assert_patterns_match(&[project.project_index.render(template).unwrap_err().to_string()], &[pattern]);
}

#[test]
fn only_ref_and_ref_link_make_edges() {
    let nodes = "\
{name: A, type: work, from: SRC}
---
{name: B, type: work, from: SRC}
---
name: T
type: work
from: \"{{ ref_link('a') }} FROM {{ ref_no_link('RAW', 'SRC') }}\"
columns: [{name: ID, type: NUMBER}]
config:
  pre_sql: DELETE FROM {{ this }} USING {{ ref('DW', 'B') }} WHERE '{{ parameters.region }}' = ''
";
    let project = shop(&[("nodes/all.yml", nodes)]).assert_valid();
    let node = project.node("T");
    assert_eq!(project.get_parents("T"), ["DW.A", "DW.B"]);
    assert_eq!(node.sources[0].from.sql.as_str(), r#""RAW"."SRC""#);
    assert_eq!(node.settings.pre_sql[0].as_str(), r#"DELETE FROM "DW"."T" USING "DW"."B" WHERE 'EU' = ''"#);
    assert!(node.config[0].1.as_str().unwrap().contains("{{ parameters.region }}"), "state must hold no parameter");
}

#[test]
fn macros_can_call_each_other_and_reference_nodes() {
    let project = shop(&[
        ("macros/a.sql", "text {% macro latest() %}{{ table() }} WHERE ID > {{ floor }}{% endmacro %}"),
        ("macros/z/b.j2", "{% set floor = 7 %}{% macro table() %}{{ ref('SRC') }}{% endmacro %}"),
        ("nodes/T.yml", "type: work\nfrom: '{{ latest() }}'"),
    ])
    .assert_valid();
    assert_eq!(project.node("T").sources[0].from.sql.as_str(), r#""RAW"."SRC" WHERE ID > 7"#);
    assert_eq!(project.get_parents("T"), ["RAW.SRC"]);
    assert_fails(&project, "{{ latst() }}", "unknown macro `latst`; did you mean `latest`?");
}

#[test]
fn an_invalid_macro_fails_only_its_callers() {
    let project = shop(&[
        ("macros/bad.sql", "\n{% macro bad() %}{{ 1 + }}{% endmacro %}"),
        ("macros/good.sql", "{% macro good() %}1{% endmacro %}\n{% macro lost() %}{{ ref('X') }}{% endmacro %}"),
    ]);
    project.assert_diagnostics(Error, &["macros/bad.sql:2: this is not valid Jinja"]);
    assert_eq!(project.project_index.render("{{ good() }}").unwrap(), "1");
    assert_fails(&project, "{{ bad() }}", "macros/bad.sql:2");
    assert_fails(&project, "{{ lost() }}", "unknown node `X` (at macros/good.sql:2)");
}

#[test]
fn an_undefined_name_is_an_error_at_its_line() {
    let node = "type: work\nfrom: |\n  {{ ref('SRC') }}\n  WHERE A = '{{ parameters.regoin }}'";
    let project = shop(&[("nodes/T.yml", node)]);
    project.assert_diagnostics(Error, &["T.yml:4: DW.T: the parameter `regoin` has no value; did you mean `region`?"]);
    assert_fails(&project, "{% if parameters.full %}1{% endif %}", "--param full=");
    assert_fails(&project, "{{ paramters.region }}", "undefined…paramters");
    assert_eq!(
        project.project_index.render("{{ parameters.full | default(3) }}{{ parameters.get('x', 4) }}").unwrap(),
        "34"
    );
}

#[test]
fn python_idioms_are_supported() {
    let project = shop(&[("macros/m.sql", "{% set seen = [] %}")]);
    for (template, expected) in [
        ("{% set l = [] %}{% for n in [1, 2][:2] %}{% set _ = l.append(n) %}{% endfor %}{{ l | join('+') }}", "1+2"),
        (
            "{% set d = {'a': [1]} %}{% do d.update({'b': '[x]'}) %}{% do d['a'].extend([2]) %}{{ d.a[1] }}{{ d.get('b') }}",
            "2[x]",
        ),
        (
            "{% set l = 'a,b'.split(',') %}{% do l.insert(0, l.pop()) %}{{ l }} [{{ 'a' in ['a'] }}]",
            "['b', 'a'] [True]",
        ),
        ("{% do seen.append(1) %}{{ (seen + [2]) | length }}{% raw %}{{ [1] }}{% endraw %}", "2{{ [1] }}"),
        (
            "{{ 'a.b.c'.partition('.')[2] }} {{ 'a.b.c'.rpartition('.')[0] }} {{ '{}!'.format('x'.upper()) }}",
            "b.c a.b X!",
        ),
        ("{{ 'a.b.c'.rsplit('.', 1) }} {{ ' a b  c '.rsplit(none, 1) }}", "['a.b', 'c'] [' a b', 'c']"),
        ("{{ '-7'.zfill(4) }}{{ 'a'.ljust(2, '.') }}{{ 'a'.rjust(2) }}{{ 'ab'.center(5, '*') }}", "-007a. a**ab*"),
        ("{{ 'éab'.index('b') }}{{ 'ab'.removeprefix('a') }}{{ 'abcdefgh' | truncate(3, true, '', 0) }}", "2babc"),
        ("{% set c = {'n': ['x']} %}{{ '%s-%02d' % ('a', 7 % 4) }} {{ '<%s>' % c.n[0] | upper ~ '!' }}", "a-03 <X>!"),
        (
            "{% set l = ['a', 'B', 'c'] %}{% set m = l.copy() %}{% do m.sort(reverse=true) %}{{ (l + m) | join }}",
            "aBccaB",
        ),
        ("{% set j, c = joiner('+'), cycler(1, 2) %}{% for _ in 'abc' %}{{ j() }}{{ c.next() }}{% endfor %}", "1+2+1"),
        ("{% macro f(a, b=0) -%} {{ a }}{{ varargs | join }}{% endmacro %}{{ f(1, 2, 3, 4) }} {{ f(1) }}", "134 1"),
        ("'{{ \"it's a/b\" | escape }}'", "'it''s a/b'"),
    ] {
        assert_eq!(project.project_index.render(template).unwrap(), expected);
    }
}

#[test]
fn a_template_is_bounded_and_reads_no_file() {
    let project = shop(&[("macros/m.sql", "{% macro deep() %}{{ deep() }}{% endmacro %}")]);
    let loops =
        |body| format!("{{% for a in range(9999) %}}{{% for b in range(9999) %}}{body}{{% endfor %}}{{% endfor %}}");
    assert_fails(&project, &loops(String::new()), "steps");
    assert_fails(&project, &loops("x".repeat(999)), "MB");
    let sum = |terms| format!("{{{{ 0{} }}}}", "+1".repeat(terms));
    assert_eq!(project.project_index.render(&sum(5000)).unwrap(), "5000");
    assert_fails(&project, &sum(70_000), "longer than 128 KB");
    assert_fails(&project, "{{ 'a'.zfill(9999999999) }}", "too long");
    assert_fails(&project, "{{ deep() }}", "recursion");
    assert_fails(&project, "{% set l = [] %}{% do l.append([l]) %}{{ l }}", "nests too deep");
    assert_fails(&project, "{% include 'nodetype.yml' %}", "nodetype.yml");
}

#[test]
fn int_has_a_default_as_in_python() {
    let rendered = shop(&[("nodes/T.yml", "{type: work, from: SRC}")])
        .project_index
        .render("{{ '' | int }} {{ 'x' | int(7) }} {{ ' 12 ' | int }} {{ '3.9' | int }}");
    assert_eq!(rendered.unwrap(), "0 7 12 3");
}

#[test]
fn filters_take_arguments_by_position_or_by_name() {
    let project = shop(&[("macros/m.sql", "{% set rows = [{'k': 'b'}, {'k': 'A'}, {'k': 'a'}] %}")]);
    for (template, expected) in [
        ("{% for k, v in {'a': 2, 'b': 1} | dictsort(false, 'value') %}{{ k }}{% endfor %}", "ba"),
        ("{% for k, v in {'a': 2, 'b': 1} | dictsort(true, reverse=true) %}{{ k }}{% endfor %}", "ba"),
        ("{{ rows | sort(true, true, 'k') | join('', 'k') }} {{ [2, 1] | sort | join }}", "baA 12"),
        ("{{ rows | unique(false, 'k') | join('', 'k') }} {{ (rows | min(true, 'k')).k }}", "bA A"),
        ("{{ rows | groupby('k', none, true) | length }} {{ rows | groupby('k') | length }}", "3 2"),
        ("{{ [1, 2, 3] | batch(2, fill_with=0) | last | join }} {{ '-a-' | trim(chars='-') }}", "30 a"),
        ("{{ '' | default('x', boolean=true) }}{{ y | default(default_value=1) }}{{ y | d }}", "x1"),
    ] {
        assert_eq!(project.project_index.render(template).unwrap(), expected);
    }
    assert_fails(&project, "{{ [1] | sort(descending=true) }}", "descending");
}

/// The state stores `macro_output`, so a built-in macro that matched a keyword would give unchanged nodes a plan step.
#[test]
fn sql_keywords_do_not_count_as_calls_of_built_in_macros() {
    let query = "select s.id from {{ ref('SRC') }} s join {{ ref('SRC') }} t on t.id = s.id -- at most one row";
    let project = shop(&[("nodes/T.yml", format!("type: work\nsql: {query}"))]).assert_valid();
    assert_eq!(project.node("T").macro_output, None);
}
