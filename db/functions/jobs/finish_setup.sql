create or replace function kj_worker.finish_setup(target bigint, token bigint, blocks jsonb)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  creator integer := (select creator_id from kernel.context where id = target);
  block record;
  previous bigint;
begin
  for block in select * from jsonb_to_recordset(blocks) as (kind kernel.block_kind, content text, file text) loop
    previous := kernel.add_block(
      target, creator, 'system', block.kind, block.content, detail => jsonb_build_object('rc', block.file),
      key => kernel.key_after(target, previous, creator), content_type => 'text/markdown'
    );
  end loop;
  perform kernel.release_job(job);
end $$;

comment on function kj_worker.finish_setup is 'Put what a context''s rc produced ahead of anything said meanwhile, and end the job.';
