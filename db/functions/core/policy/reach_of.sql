create or replace function kernel.reach_of(statements jsonb, prefix text[])
returns text
language sql immutable
as $$
  select case
    when statements @> '[{"leaves": true}]' then 'outside'
    when prefix is null and statements @> '[{"connects": true}]' then 'inside'
    when prefix[1] = 'connect' and statements @> jsonb_build_array(jsonb_build_object('connects', true, 'words', prefix))
      then 'host'
  end
$$;

comment on function kernel.reach_of is
  'The `reach` of a rule that is learned from an ask''s statements. An exact rule has no `prefix`.';
