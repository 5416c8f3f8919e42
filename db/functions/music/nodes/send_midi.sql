create or replace function kj.send_midi(messages bytea[], port text, node text default null)
returns kj.errands
language plpgsql security definer set search_path = ''
as $$
declare
  place kernel.port := kernel.find_port('out', port, node, only_ready => true);
begin
  if coalesce(cardinality(messages), 0) not between 1 and 1024
    or exists (select from unnest(messages) m where coalesce(length(m), 0) not between 1 and 8192) then
    raise 'those are not MIDI messages'
      using errcode = 'KJN14',
        hint = 'give 1 to 1024 of them, each of 1 to 8192 bytes, like array[''\x903c64''::bytea]';
  end if;
  return kernel.add_errand(place.node_id, 'send', place.name, messages);
end $$;

comment on function kj.send_midi is
  'Have a node send these messages to an output now. Watch kj.errands for the result.';
