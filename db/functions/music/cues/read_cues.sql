create or replace function kj.read_cues(after jsonb default '{}', channels text[] default null)
returns setof kj.cue
language plpgsql stable security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.now();
  line record;
  transport bigint;
  oldest bigint;
begin
  if jsonb_typeof(after) is distinct from 'object'
    or exists (select from jsonb_each_text(after) where coalesce(value, '') !~ '^[0-9]{1,18}$') then
    raise 'a place in the cues is the last id read on each channel'
      using errcode = 'KJM10', hint = 'write it like {"jam": 41, "-": 7}, or {} to start';
  end if;
  for line in
    select name, t.id as track_id, (after ->> name)::bigint as seen
    from (
      select '-' union select k.name from kernel.track k where k.state <> 'deleted'
      union select jsonb_object_keys(after)
    ) known (name)
    left join (select * from kernel.track where state <> 'deleted') t using (name)
    where channels is null or name = any (channels)
  loop
    transport := null;
    oldest := line.seen + 1;
    -- A reader that is new, or ahead of a restored database, starts from the oldest cue that can still sound.
    if line.seen is null or line.seen > (select max(c.id) from kernel.cue c where c.channel = line.name) then
      transport := (
        select max(c.id) from kernel.cue c
        where c.track_id = line.track_id and c.mime = 'application/vnd.kaijutsu.transport+json'
      );
      oldest := (
        select min(id) from (
          select c.id from kernel.cue c
          where c.track_id = line.track_id and c.end_beat >= kernel.beat_of(line.track_id, moment)
          union all
          select c.id from kernel.cue c
          where c.channel = line.name and c.at >= moment - interval '2 seconds'
            and c.track_id is not distinct from line.track_id
          union all
          -- The newest goes in any case, or the reader would go on from the transport through all that is over.
          select max(c.id) from kernel.cue c where c.channel = line.name and line.track_id is not null
          offset 0
        ) live
      );
    end if;
    return query
    select d.* from kernel.cue c, kernel.describe_cue(c) d
    where c.channel = line.name and (c.id >= oldest or c.id = transport)
    order by c.id;
  end loop;
end $$;

comment on function kj.read_cues is
  'The cues after the last id read on each channel, in order within a channel. Where no id is given: the track''s '
  'latest transport cue, and all from the oldest that can still sound. `listen kj_cue` says when to read again.';
