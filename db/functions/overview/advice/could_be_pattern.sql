create or replace function kernel.could_be_pattern(tool text, statement jsonb)
returns boolean
language sql stable
as $$
  select coalesce(
    kernel.begins_with(statement -> 'words', words)
    -- The policy file refuses these as wildcards or as more than one statement.
    and not exists (
      select from unnest(words) word where word ~ '[*[:cntrl:]\u2018-\u201d]|[^\S ]|^(\|\|?|&&)$|;$'
    )
    -- A pattern does not say which tool it is for, so one for the shell's `read` would let the tool read any file.
    and not (tool = 'shell' and cardinality(words) = 1 and (
      words[1] in ('mcp', 'connect') or exists (select from kernel.tool t where t.name = words[1])
    )), false
  )
  from (select array(select jsonb_array_elements_text(nullif(statement -> 'family', 'null')))) family (words)
$$;

comment on function kernel.could_be_pattern is
  'Whether a statement has a family that can be written in the policy file, to allow it and nothing of another kind.';
