create or replace function kj.rotate(context text)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := kernel.lock_context(context);
  at_version bigint := kernel.require_version(source, null);
  writer kernel.context;
begin
  perform kernel.require_idle(source);
  -- A whole fork, not a transcript: the model has all that it knew, and a cache that is still warm pays for it.
  writer := kernel.branch(source, at_version, 'summary-' || left(gen_random_uuid()::text, 13), null, null);
  update kernel.context c set planning = true where c.id = writer.id;
  return kernel.commission(
    writer, at_version, '{}', 0,
    'This context is about to start afresh. Using no tool, write the handoff note that you would want to find, with no '
    'memory of this: the goal, where things stand, and the next step. Keep it under 3000 characters.',
    null, '{"rotate": true}'
  );
end $$;

comment on function kj.rotate is
  'Have the model write a handoff note, start a thin successor under the same label, and archive this context. Returns '
  'an id in kj.summaries, which names the successor when it is done. It fails if the context changes meanwhile.';
