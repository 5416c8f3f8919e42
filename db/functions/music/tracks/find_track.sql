create or replace function kernel.find_track(wanted text)
returns kernel.track
language plpgsql stable
as $$
declare
  match kernel.track := (select t from kernel.track t where t.name = wanted and t.state <> 'deleted');
begin
  if match.id is null then
    raise 'there is no track %', coalesce(to_json(wanted)::text, 'null')
      using errcode = 'KJM01', hint = 'use one from `kj transport list`, or start one with `kj jam`';
  end if;
  return match;
end $$;

comment on function kernel.find_track is 'The track of this name.';
