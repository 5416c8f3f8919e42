create or replace function kernel.on_own_channels(t kernel.track, player text, events jsonb)
returns jsonb
language plpgsql
as $$
declare
  wanted integer;
begin
  for wanted in
    select distinct coalesce(channel, 0) from jsonb_to_recordset(events) as (channel integer) order by 1
  loop
    insert into kernel.part_channel (track_id, player, written, channel)
    select t.id, player, wanted, case
      when exists (select from kernel.channel_holders h where (h.track_id, h.channel) = (t.id, wanted))
      then kernel.free_channel(t.id) else wanted
    end
    where wanted <> 9
    on conflict do nothing;
  end loop;
  return (
    select coalesce(jsonb_agg(
      case when p.channel <> p.written then event || jsonb_build_object('channel', p.channel) else event end order by n
    ), '[]')
    from jsonb_array_elements(events) with ordinality each (event, n)
    left join kernel.part_channel p
      on (p.track_id, p.player, p.written) = (t.id, on_own_channels.player, coalesce((event ->> 'channel')::integer, 0))
  );
end $$;

comment on function kernel.on_own_channels is
  'A person''s notes or controls, moved off any channel that someone else on a locked track has, and to the same one '
  'each time, so that no two share an instrument or a pedal. Drums stay where they are.';
