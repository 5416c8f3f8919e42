create or replace function kj.rotate(context text, budget integer default null)
returns uuid
language plpgsql security definer set search_path = ''
as $$
declare
  source bigint := kernel.lock_context(context);
begin
  perform kernel.require_idle(source);
  perform kernel.confine(c) from kernel.context c where c.id = source;
  return kernel.request_summary(
    source, 0, budget,
    'Write the handoff note that you would want to find tomorrow, with no memory of this: the goal, where things stand, '
    'and the next step. Keep it under 3000 characters.',
    arguments => '{"rotate": true}'
  );
end $$;

comment on function kj.rotate is
  'Have the model write a handoff note, start a thin successor under the same label, and archive this context. Returns '
  'an id in kj.summaries, which names the successor when it is done. It fails if the context changes meanwhile.';
