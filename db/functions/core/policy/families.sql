create or replace function kernel.families(statements jsonb, chosen text[])
returns table (prefix text[])
language sql immutable
as $$
  select distinct coalesce(chosen, array(select jsonb_array_elements_text(s -> 'family')))
  from jsonb_array_elements(statements) s
  where s ->> 'verdict' = 'ask' and case when chosen is null then s -> 'family' <> 'null'
    when s ? 'connects' then s -> 'words' = to_jsonb(chosen)
    else cardinality(chosen) > 0 and kernel.begins_with(s -> 'words', chosen) end
  order by 1
$$;

comment on function kernel.families is
  'The prefixes that remembering an ask''s family would learn: its own, or the chosen one if a statement begins so.';
