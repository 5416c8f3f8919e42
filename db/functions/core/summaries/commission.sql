create or replace function kernel.commission(
  scribe kernel.context, at_version bigint, blocks bigint[], left_out integer, prompt text, drift bigint,
  arguments jsonb
)
returns uuid
language plpgsql
as $$
begin
  insert into kernel.summary values (
    scribe.id, scribe.parent_id, at_version, blocks, left_out, kernel.actor(), drift, arguments, 'pending', null, null,
    null, kernel.now()
  );
  perform kj.drive(scribe.uid::text, prompt);
  -- A context's jobs run in order, so this one follows the turn however that ends.
  perform kernel.enqueue(scribe.id, 'summary');
  return scribe.uid;
end $$;

comment on function kernel.commission is 'Have a new context write a summary of its parent. Returns its id.';
