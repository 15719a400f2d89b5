{% macro clean(column) %}TRIM({{ column }}){% endmacro %}
