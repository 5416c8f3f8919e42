create or replace function kj.keep_midi(seconds double precision, port text default null, node text default null)
returns kj.errands
language plpgsql security definer set search_path = ''
as $$
declare
  place kernel.port := kernel.find_port('in', port, node, only_ready => true);
begin
  return kernel.add_errand(
    place.node_id, 'keep', place.name, seconds => kernel.require_between('the seconds to keep', seconds, 0.1, 60)
  );
end $$;

comment on function kj.keep_midi is
  'Have a node store the last seconds of an input as a MIDI file. kj.errands then has its hash, or why not.';
