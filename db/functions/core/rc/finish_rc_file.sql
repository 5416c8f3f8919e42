create or replace function kj_worker.finish_rc_file(
  target bigint, token bigint, file text, instruction text, error text
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  source text := (job.argument ->> 'step') || '/' || file;
  performer integer := (select performer_id from kernel.context where id = target);
  earlier kernel.revision;
begin
  if error is not null then
    perform kernel.add_error(
      target, format('rc %s failed: %s', source, error), 'fix it, then run `kj context rebind` or `kj rc run`',
      jsonb_build_object('rc_failed', source)
    );
  elsif instruction is not null then
    select * into earlier from kernel.revisions(target) r where r.detail ->> 'rc' = source;
    if not found and instruction <> '' then
      -- Instructions lead the context, in the order of their files, however early someone spoke.
      perform kernel.add_block(
        target, performer, 'system', 'instruction', instruction, detail => jsonb_build_object('rc', source),
        content_type => 'text/markdown', key => kernel.key_after(target, (
          select r.block_id from kernel.revisions(target) r
          where r.detail ? 'rc' and (
            source not like 'create/%' or r.detail ->> 'rc' collate "C" between 'create/' and source
          )
          order by r.position desc limit 1
        ), performer)
      );
    -- An exclusion is undone only if it was made because the file had gone.
    elsif earlier.detail @> '{"rc_gone": true}' then
      perform kernel.revise_block(
        target, earlier.block_id, performer, instruction, new_excluded => false, more_detail => '{"rc_gone": false}'
      );
    elsif found and kernel.content(earlier) <> instruction then
      perform kernel.revise_block(target, earlier.block_id, performer, instruction);
    end if;
  end if;
  update kernel.job j set argument = jsonb_insert(j.argument, '{done,-1}', to_jsonb(file), true) where j.id = job.id;
end $$;

comment on function kj_worker.finish_rc_file is
  'Record one rc file as done, so that a takeover goes on from the next. Its instruction replaces what it gave before.';
