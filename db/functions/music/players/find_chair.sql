create or replace function kernel.find_chair(t kernel.track, player text)
returns kernel.chair
language plpgsql stable
as $$
declare
  match kernel.chair := (
    select c from kernel.chair c where c.track_id = t.id and c.name = player and c.detached_at is null
  );
begin
  if match.id is null then
    raise '% has no player %', to_json(t.name), coalesce(to_json(player)::text, 'null')
      using errcode = 'KJM15', hint = 'use one from `kj transport list`, or add it with `kj transport attach`';
  end if;
  return match;
end $$;

comment on function kernel.find_chair is 'The chair of a track''s player.';
