create or replace function kj.folder_history(context text, since_prompt bigint, folder text)
returns jsonb
language plpgsql stable security definer set search_path = '' set jit = off
as $$
#variable_conflict use_variable
declare
  since timestamptz := (kernel.find_prompt(kernel.find_context(context), since_prompt)).moment;
begin
  if not exists (
    select from kernel.checkpoint k where k.cause = 'first' and k.folders[1] = folder and k.closed_at <= since
  ) then
    raise '% had no checkpoint yet when block % was written', folder, since_prompt
      using errcode = 'KJR04', hint = 'choose a later prompt, or leave out --before to copy the files as they are';
  end if;
  return (
    with taken as (
      select k.id, k.cause, k.folders, kernel.gap_in(k) as gap from kernel.checkpoint k
      where (k.closed_at is null or k.closed_at > since) and kernel.folders_overlap(k.folders, array[folder])
        and not k.is_imported
    )
    select jsonb_build_object(
      'changes', (
        select coalesce(jsonb_agg(kernel.describe_change(f) order by f.id), '[]')
        from taken k join kernel.path_changes f on f.checkpoint_id = k.id
        where starts_with(f.path, folder || '/') and not starts_with(f.path, folder || '/.kj/')
      ),
      'problems', array(
        select gap from taken where gap is not null
        union
        select 'For a time nothing watched the folder, so changes made by hand then are not known.'
        from taken where cause = 'first' and folders[1] = folder
      ),
      'is_expired', exists (select from taken k join kernel.checkpoint e using (id) where e.is_expired)
    )
  );
end $$;

comment on function kj.folder_history is
  'What anyone did to a folder''s files since one of a context''s prompts. Reversed, it gives the files as they were.';
